format: 1
name: Dating with Girls (2)
time_limit: 2s
memory_limit: 128MiB
generate:
  secret/corridors: corridors 1..2 40
  secret/extremes: extremes 1..2 30
  secret/scattered: scattered 1..2 12
