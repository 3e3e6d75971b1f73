"""Time datasketch's weighted MinHash on the bags of BenchmarkSketches in algorithms/weighted.

The vectors have no zeros, which is datasketch's best case: it needs a table for every token that exists.
"""

import timeit
from functools import partial

import numpy as np
from datasketch import WeightedMinHashGenerator

SAMPLES = 200
BATCH = 10


def main() -> None:
    for tokens in (100, 1000, 10_000):
        generator = WeightedMinHashGenerator(tokens, sample_size=SAMPLES)
        weights = (1 + np.arange(tokens) % 10).astype(np.float32)
        one = min(timeit.repeat(partial(generator.minhash, weights), number=1, repeat=5))
        many = min(timeit.repeat(partial(generator.minhash_many, np.tile(weights, (BATCH, 1))), number=1, repeat=3))
        print(f"{tokens} tokens: minhash {one * 1e6:.0f} µs, minhash_many {many / BATCH * 1e6:.0f} µs")


if __name__ == "__main__":
    main()
