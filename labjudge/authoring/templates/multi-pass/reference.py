"""A right solution: always 7 digits in base 26. The checker judges it like any other."""

from string import ascii_lowercase

stage, given = input(), input()
if stage == "encode":
    print("".join(ascii_lowercase[int(given) // 26**place % 26] for place in range(7)))
else:
    print(sum(ascii_lowercase.index(letter) * 26**place for place, letter in enumerate(given)))
