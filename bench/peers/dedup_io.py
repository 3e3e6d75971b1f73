"""Reading, shingling and writing for the deduplication drivers, on every core.

A shingle is never made as a string where the library takes hashes: words are hashed once, and NumPy combines them.
"""

import argparse
import mmap
import multiprocessing
import os
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TypeVar

import numpy as np
import orjson
import regex
from numpy.typing import NDArray

K, BANDS, ROWS = 5, 16, 6
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
PART_BYTES = 1 << 20  # so that a part's words stay in the cache
LOWER_WORDS = bytes(b if b > 127 else ord(chr(b).lower()) if chr(b).isalnum() else 32 for b in range(256))
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc"
BEYOND_ASCII = regex.compile(rf"(?V1)[\P{{ASCII}}--[\p{{L}}\p{{M}}\p{{Nd}}]]|([{UNSPACED}])")

T = TypeVar("T")
Part = tuple[int, int]


def flags(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--input", required=True)
    parser.add_argument("--output", required=True, type=Path)
    return parser


def spaced(text: str) -> bytes:
    """Return our words, with spaces between them."""
    if not text.isascii():
        lines = unicodedata.normalize("NFKC", text).casefold().split("\n")
        text = " ".join([line if line.isascii() else BEYOND_ASCII.sub(r" \1 ", line) for line in lines])
    return text.encode().translate(LOWER_WORDS)


def parts(path: str, size: int = PART_BYTES) -> Iterator[Part]:
    """Cut a file between lines."""
    with open(path, "rb") as file:
        start, end = 0, os.path.getsize(path)
        while start < end:
            file.seek(start + size)
            file.readline()
            yield start, min(file.tell(), end)
            start = file.tell()


def read(path: str, part: Part) -> bytes:
    with open(path, "rb") as file:
        return os.pread(file.fileno(), part[1] - part[0], part[0])


def texts(path: str, part: Part) -> list[bytes]:
    return [spaced(orjson.loads(line)["text"]) for line in read(path, part).split(b"\n") if line]


def in_parallel(work: Callable[[str, Part], T], path: str) -> list[T]:
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        return pool.map(partial(work, path), list(parts(path)), chunksize=4)


shared: NDArray[np.uint64]  # has room for a part's shingles from half its offset, as a word takes two bytes or more


def shingle(path: str, part: Part) -> NDArray[np.int64]:
    """Put the shingle hashes of a part in shared memory, and return how many each document has."""
    hashes: list[int] = []
    sizes = []
    for text in texts(path, part):
        words = text.split()
        words += [b""] * (K - len(words))
        hashes += map(hash, words)
        sizes.append(len(words))
    words_hashed = np.array(hashes, np.int64).view(np.uint64)
    runs = np.zeros(len(hashes), np.uint64)
    for i in range(K):
        runs[: len(runs) - i] += words_hashed[i:]
        runs *= np.uint64(0x9E3779B97F4A7C15)
    runs ^= runs >> np.uint64(32)
    within = np.ones(len(runs), bool)
    within[np.cumsum(sizes)[:, None] - np.arange(1, K)] = False
    shared[part[0] // 2 :][: within.sum()] = runs[within]
    return np.array(sizes, np.int64) - (K - 1)


def shingles(path: str) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Return the shingle hashes of all documents, and the offset of each document's."""
    global shared
    shared = np.frombuffer(mmap.mmap(-1, 8 * (os.path.getsize(path) // 2 + 1)), np.uint64)
    counts = in_parallel(shingle, path)
    hashes = np.concatenate(
        [shared[start // 2 :][: n.sum()] for (start, _), n in zip(parts(path), counts, strict=True)]
    )
    return hashes, np.concatenate([np.zeros(1, np.int64), *counts]).cumsum().astype(np.uint64)


def write_kept(path: str, output: Path, keep: list[bool]) -> None:
    (output / "kept").mkdir(parents=True)
    with open(path, "rb", 1 << 20) as lines, open(output / "kept" / "kept.jsonl", "wb", 1 << 20) as kept:
        kept.writelines(compress(lines, keep))
        kept.flush()
        os.fsync(kept.fileno())  # as ours does
