"""The flags and the input that the Hamming drivers share."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def flags(description: str | None) -> argparse.ArgumentParser:
    """Return a parser of the flags that our own command takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--input", type=Path, required=True)
    parser.add_argument("--output", required=True)
    parser.add_argument("--distance", type=int, required=True)
    return parser


def read_hashes(path: Path) -> NDArray[np.uint8]:
    """Return a row of bytes for each line of hexadecimal digits."""
    text = path.read_text()
    return np.frombuffer(bytes.fromhex(text), np.uint8).reshape(-1, text.index("\n") // 2)
