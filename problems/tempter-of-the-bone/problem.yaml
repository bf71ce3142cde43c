format: 1
name: Tempter of the Bone
time_limit: 1s
memory_limit: 128MiB
