"""Allows an empty stretch. `judge verify` makes sure that some case catches this."""

input()
numbers = [int(word) for word in input().split()]

best = ending_here = 0
for number in numbers:
    ending_here = max(ending_here + number, 0)
    best = max(best, ending_here)
print(best)
