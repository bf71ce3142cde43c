"""`uniform SEED SIZE` prints one input. SIZE runs from 1 (tiny) to 100 (the limits).

The same arguments must give the same input, so all randomness comes from SEED.
"""

import random
import sys

seed, size = map(int, sys.argv[1:])
rng = random.Random(seed)

print("encode")
print(rng.randint(0, max(size**5 // 10, 1)))
