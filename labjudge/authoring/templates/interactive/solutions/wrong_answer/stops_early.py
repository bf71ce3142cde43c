"""Never guesses the last number left. `judge verify` makes sure that some case catches this."""

low, high = 1, int(input())
reply = ""
while reply != "correct" and low < high:
    guess = (low + high) // 2
    print(guess, flush=True)
    reply = input()
    if reply == "higher":
        low = guess + 1
    else:
        high = guess - 1
