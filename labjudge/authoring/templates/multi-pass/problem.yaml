# Every key is optional. Without `name`, the title is the folder's name.
time_limit: 1s # CPU time for each case
memory_limit: 256MiB

# The most runs that checker.py may ask for. It gives the verdict, so cases need no answers.
passes: 2

# CASE: GENERATOR ARGUMENTS. `judge regen` writes these inputs. A range makes a case for each seed.
generate:
  secret/small: uniform 1..2 10
  secret/large: uniform 3 100
