format: 1
name: Dating with Girls (2)
time_limit: 2s
memory_limit: 128MiB
