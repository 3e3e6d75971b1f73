"""Join a file of strings with itself, using RapidFuzz's cdist.

A full matrix would hold each pair twice. Here a string is compared with little more than those before it.
"""

import argparse
from pathlib import Path

import numpy as np
from rapidfuzz import distance, process

from common import sampled, write_csv

BATCH = 128  # strings that query together; enough to fill the vector lanes of two threads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", type=Path, required=True)
    parser.add_argument("--output", required=True)
    parser.add_argument("--distance", type=int, required=True)
    parser.add_argument("--every", type=int, default=1, help="query with only one string in so many")
    args = parser.parse_args()

    strings = args.input.read_text(encoding="utf-8").splitlines()
    queries = np.arange(0, len(strings), args.every)
    found = []
    for start in range(0, len(queries), BATCH):
        batch = queries[start : start + BATCH]
        earlier = strings[: batch[-1]]
        with sampled():
            matrix = process.cdist(
                [strings[i] for i in batch],
                earlier,
                scorer=distance.Levenshtein.distance,
                score_cutoff=args.distance,
                dtype=np.uint8,
                workers=-1,
            )
            rows, left = np.divmod(np.flatnonzero(matrix <= args.distance), len(earlier))
            wanted = left < batch[rows]
            found.append((left[wanted] + 1, batch[rows[wanted]] + 1, matrix[rows[wanted], left[wanted]]))
    left, right, distances = map(np.concatenate, zip(*found, strict=True))
    write_csv(args.output, left=left, right=right, distance=distances)


if __name__ == "__main__":
    main()
