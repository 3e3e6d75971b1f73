"""Index every Nth table of a lake with datasketch's LSH Ensemble, and time queries if there are any.

Usage: joinable_datasketch.py LAKE N OUTPUT THRESHOLD [QUERIES]
"""

import csv
import json
import math
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from datasketch import MinHash, MinHashLSHEnsemble

from common import sampled

HASHES, PARTITIONS, ROWS = 256, 32, 4
PASSES = 5

# Copying a sketch is much faster than drawing its permutations again.
EMPTY = MinHash(num_perm=HASHES)


def sketch(values: Iterable[bytes]) -> MinHash:
    result = EMPTY.copy()
    result.update_batch(values)
    return result


def main() -> None:
    lake, every, output, threshold, *search = sys.argv[1:]
    index = MinHashLSHEnsemble(float(threshold), HASHES, PARTITIONS, ROWS)
    paths = sorted(Path(lake).glob("*/*.csv"))[:: int(every)]
    with sampled():
        columns: list[tuple[int, MinHash, int]] = []
        for path in paths:
            with path.open(newline="") as file:
                for _, *cells in zip(*csv.reader(file), strict=True):
                    values = [cell.encode() for cell in set(cells)]
                    columns.append((len(columns), sketch(values), len(values)))
        index.index(columns)

    lines = Path(search[0]).read_text().splitlines() if search else []
    queries = [[value.encode() for value in json.loads(line)["values"]] for line in lines]
    least, found = [math.inf] * len(queries), [0] * len(queries)
    for _ in range(PASSES):
        for i, query in enumerate(queries):
            start = time.perf_counter()
            found[i] = len(set(index.query(sketch(query), len(query))))
            least[i] = min(least[i], time.perf_counter() - start)
    rows = [f"{len(query)},{seconds},{n}\n" for query, seconds, n in zip(queries, least, found, strict=True)]
    Path(output).write_text("size,seconds,results\n" + "".join(rows))


if __name__ == "__main__":
    main()
