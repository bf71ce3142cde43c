"""Makes the answers. `judge regen` runs it on every input."""

input()
numbers = [int(word) for word in input().split()]

best = ending_here = numbers[0]
for number in numbers[1:]:
    ending_here = max(ending_here, 0) + number
    best = max(best, ending_here)
print(best)
