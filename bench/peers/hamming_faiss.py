"""Join a file of hashes with itself, using faiss.

Querying a full index with every hash would meet each pair twice. Here a hash queries little more than those before it.
"""

from collections.abc import Iterator
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from common import sampled, write_csv
from hamming_io import flags, read_hashes

# Each search is an index, the position of its first hash, and the positions of the hashes that are to query it.
Searches = Iterator[tuple[Any, int, slice]]

STEPS = 32  # the triangle of pairs is covered in at least this many steps
LARGEST_TILE = 16384  # hashes; so many stay in the cache


def flat(hashes: NDArray[np.uint8]) -> Searches:
    """Index one tile at a time, for itself and all later hashes to query."""
    tile = min(len(hashes) // STEPS + 1, LARGEST_TILE)
    for start in range(0, len(hashes), tile):
        index = faiss.IndexBinaryFlat(8 * hashes.shape[1])
        index.add(hashes[start : start + tile])
        yield index, start, slice(start, len(hashes))


def multihash(hashes: NDArray[np.uint8], pieces: int, distance: int) -> Searches:
    """Grow one index, for each batch to query once it is in."""
    bits = 8 * hashes.shape[1]
    index = faiss.IndexBinaryMultiHash(bits, pieces, bits // pieces)
    index.nflip = distance // pieces  # the fewest flips that lose no pair
    batch = len(hashes) // STEPS + 1
    for start in range(0, len(hashes), batch):
        index.add(hashes[start : start + batch])
        yield index, 0, slice(start, start + batch)


def main() -> None:
    parser = flags(__doc__)
    parser.add_argument("--pieces", type=int, default=0, help="use IndexBinaryMultiHash instead of IndexBinaryFlat")
    parser.add_argument("--every", type=int, default=1, help="query with only one hash in so many")
    args = parser.parse_args()
    if faiss.SIMDConfig.get_level() == faiss.SIMDLevel_NONE:
        parser.error("this faiss uses no POPCNT or vector instructions, so its time would be unfair")

    hashes = read_hashes(args.input)
    queries = np.ascontiguousarray(hashes[:: args.every])
    positions = np.arange(0, len(hashes), args.every)
    found = []
    for index, offset, askers in multihash(hashes, args.pieces, args.distance) if args.pieces else flat(hashes):
        first, last = np.searchsorted(positions, [askers.start, askers.stop])
        with sampled():
            limits, distances, hits = index.range_search(queries[first:last], args.distance + 1)  # exclusive radius
            left = hits + offset
            right = np.repeat(positions[first:last], np.diff(limits.astype(np.int64)))
            earlier = left < right
            found.append((left[earlier] + 1, right[earlier] + 1, distances[earlier].astype(np.int32)))
    left, right, distances = map(np.concatenate, zip(*found, strict=True))
    write_csv(args.output, left=left, right=right, distance=distances)


if __name__ == "__main__":
    main()
