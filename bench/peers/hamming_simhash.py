"""Join a file of 64-bit hashes with itself, using simhash-cpp."""

from itertools import chain

import numpy as np
import simhash
from numpy.typing import NDArray

from common import write_csv
from hamming_io import flags, read_hashes

Hashes = NDArray[np.uint64]
Positions = NDArray[np.intp]


def holders(ordered: Hashes, values: Hashes) -> tuple[Positions, Positions]:
    """List each place in `ordered` that holds one of the values, as the value's position and that place."""
    first = np.searchsorted(ordered, values)
    counts = np.searchsorted(ordered, values, side="right") - first
    which = np.repeat(np.arange(len(values)), counts)
    return which, np.arange(len(which)) + (first + counts - np.cumsum(counts))[which]


def main() -> None:
    parser = flags(__doc__)
    parser.add_argument("--blocks", type=int, required=True)
    args = parser.parse_args()

    hashes = read_hashes(args.input).view(">u8").ravel().astype(np.uint64)
    matches = simhash.find_all(set(hashes.tolist()), args.blocks, args.distance)

    # The peer pairs up different values. Add the repeated values, then turn values into records.
    order = np.argsort(hashes)
    ordered = hashes[order]
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    values = np.concatenate([np.fromiter(chain.from_iterable(matches), np.uint64), np.repeat(repeated, 2)])
    low, high = np.sort(values.reshape(-1, 2)).T
    pair, a = holders(ordered, low)
    row, b = holders(ordered, high[pair])
    once = a[row] < b
    a, b = order[a[row][once]], order[b[once]]
    distance = np.bitwise_count(hashes[a] ^ hashes[b])
    write_csv(args.output, left=np.minimum(a, b) + 1, right=np.maximum(a, b) + 1, distance=distance)


if __name__ == "__main__":
    main()
