"""A right solution. `judge regen` and `judge verify` have the interactor judge it."""

low, high = 1, int(input())
reply = ""
while reply != "correct":
    guess = (low + high) // 2
    print(guess, flush=True)
    reply = input()
    if reply == "higher":
        low = guess + 1
    else:
        high = guess - 1
