"""`uniform SEED SIZE` prints one input. SIZE runs from 1 (tiny) to 100 (the limits).

The same arguments must give the same input, so all randomness comes from SEED.
"""

import random
import sys

seed, size = map(int, sys.argv[1:])
rng = random.Random(seed)

# Small sizes get small values too: ties and zeros are likely, and a failing input is easy to read.
count = size**2
largest = size**3
print(count)
print(*(rng.randint(-largest, largest) for _ in range(count)))
