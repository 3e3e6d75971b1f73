"""Deduplicate a JSON Lines file with a MinHash library: drop each document that shares a band with an earlier one."""

import numpy as np
from numpy.typing import NDArray

from dedup_io import BANDS, ROWS, K, Part, flags, in_parallel, shingles, texts, write_kept

SEED = 42


def first_in_every_band(sketches: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """The libraries flag every member of a bucket, so this picks the one to keep."""
    weights = np.random.default_rng(SEED).integers(0, 1 << 63, ROWS, np.uint64) | np.uint64(1)
    keep = np.ones(len(sketches), bool)
    for keys in (sketches.reshape(-1, BANDS, ROWS) @ weights).T:
        # With the position in the low bits, one fast unstable sort finds each key's first.
        position = np.uint64((1 << len(keys).bit_length()) - 1)
        rows = np.sort(keys & ~position | np.arange(len(keys), dtype=np.uint64))
        keep[rows[1:][rows[1:] ^ rows[:-1] <= position] & position] = False
    return keep


def with_rensa(path: str) -> list[bool]:
    from rensa import RMinHash, RMinHashLSH

    hashes, offsets = shingles(path)
    matrix = RMinHash.digest_matrix_from_flat_token_hashes(hashes, offsets, BANDS * ROWS, SEED)
    flagged = np.array(RMinHashLSH(0.8, BANDS * ROWS, BANDS).query_duplicate_flags_matrix_one_shot(matrix))
    # A matrix comes out only as Python lists, so sketching the flagged documents again beats taking it all.
    sizes = np.diff(offsets).astype(np.int64)
    offsets = np.concatenate([[0], sizes[flagged].cumsum()]).astype(np.uint64)
    hashes = hashes[np.repeat(flagged, sizes)]
    rows = RMinHash.digest_matrix_from_flat_token_hashes(hashes, offsets, BANDS * ROWS, SEED).to_rows()
    keep = ~flagged
    keep[flagged] = first_in_every_band(np.array(rows, np.uint64))
    return list(keep.tolist())


def with_fastsketchlsh(path: str) -> list[bool]:
    from FastSketchLSH import FastSimilaritySketch

    sketches = FastSimilaritySketch(128, SEED).batch_csr(*shingles(path), prehashed=True)  # it wants a power of two
    return list(first_in_every_band(sketches[:, : BANDS * ROWS]).tolist())


def with_gaoya(path: str) -> list[bool]:
    from gaoya.minhash import MinHashStringIndex

    documents = [text.decode() for part in in_parallel(texts, path) for text in part]
    # It filters on its estimate. At 0.8 that would lose half the pairs at the threshold; at 0.65, next to none.
    index = MinHashStringIndex(32, 0.65, BANDS, ROWS, None, "word", False, (K, K), "smallvec")
    index.par_bulk_insert_docs(list(range(len(documents))), documents)
    keep: list[bool] = []
    for i, similar in enumerate(index.par_bulk_query(documents)):
        keep.append(not any(j < i and keep[j] for j in similar))
    return keep


def datasketch_part(path: str, part: Part) -> NDArray[np.uint64]:
    from datasketch import MinHash

    def runs(words: list[bytes]) -> set[bytes]:
        return set(map(b" ".join, zip(*(words[i:] for i in range(K)), strict=False))) or {b" ".join(words)}

    sets = (runs(text.split()) for text in texts(path, part))
    sketches = MinHash.generator(sets, num_perm=BANDS * ROWS, hashfunc=lambda run: hash(run) & 0xFFFFFFFF)
    return np.array([sketch.hashvalues for sketch in sketches])


def with_datasketch(path: str) -> list[bool]:
    from datasketch import MinHash, MinHashLSH

    index, sketch, keep = MinHashLSH(num_perm=BANDS * ROWS, params=(BANDS, ROWS)), MinHash(BANDS * ROWS), []
    for i, values in enumerate(np.concatenate(in_parallel(datasketch_part, path))):
        sketch.hashvalues = values
        keep.append(not index.query(sketch))
        if keep[-1]:
            index.insert(i, sketch, check_duplication=False)
    return keep


def main() -> None:
    libraries = {
        "rensa": with_rensa,
        "FastSketchLSH": with_fastsketchlsh,
        "gaoya": with_gaoya,
        "datasketch": with_datasketch,
    }
    parser = flags(__doc__)
    parser.add_argument("--library", required=True, choices=libraries)
    args = parser.parse_args()
    write_kept(args.input, args.output, libraries[args.library](args.input))


if __name__ == "__main__":
    main()
