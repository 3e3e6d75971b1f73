"""Build the suffix array of a JSON Lines file's texts, which is only the first step of finding their repeats."""

import argparse
from pathlib import Path

import orjson
from pydivsufsort import divsufsort


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", required=True, type=Path)
    parser.add_argument("--output", required=True, type=Path)
    args = parser.parse_args()
    with args.input.open("rb") as lines:
        corpus = b"\xff".join(orjson.loads(line)["text"].encode() for line in lines)
    args.output.write_text(f"{len(divsufsort(corpus))}\n")


if __name__ == "__main__":
    main()
