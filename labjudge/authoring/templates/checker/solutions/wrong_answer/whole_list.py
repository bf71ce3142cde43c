"""Forgets that numbers may be negative. `judge verify` makes sure that some case catches this."""

input()
numbers = [int(word) for word in input().split()]
print(sum(numbers), 1, len(numbers))
