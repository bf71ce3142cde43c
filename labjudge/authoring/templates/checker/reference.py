"""Makes the answers, which the checker reads. The checker must accept this output too."""

input()
numbers = [int(word) for word in input().split()]

best = (numbers[0], 1, 1)
ending_here, first = 0, 1
for last, number in enumerate(numbers, 1):
    if ending_here < 0:
        ending_here, first = 0, last
    ending_here += number
    if ending_here > best[0]:
        best = (ending_here, first, last)
print(*best)
