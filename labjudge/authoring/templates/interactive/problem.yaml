# Every key is optional. Without `name`, the title is the folder's name.
# interactor.py makes the problem interactive. It gives the verdict, so cases need no answers.
time_limit: 1s # CPU time for each case
memory_limit: 256MiB

# CASE: GENERATOR ARGUMENTS. `judge regen` writes these inputs. A range makes a case for each seed.
generate:
  secret/small: uniform 1..2 10
  secret/large: uniform 3 100
