"""Has no word for 0. `judge verify` makes sure that some case catches this."""

stage, given = input(), input()
if stage == "encode":
    number, word = int(given), ""
    while number:
        number, digit = divmod(number, 26)
        word = chr(ord("a") + digit) + word
    print(word)
else:
    number = 0
    for letter in given:
        number = 26 * number + ord(letter) - ord("a")
    print(number)
