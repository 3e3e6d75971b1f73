"""Deduplicate a JSON Lines file with the MinHash command of text-dedup, which splits words in its own way."""

import shutil

import datasets
import orjson
from text_dedup import minhash

from dedup_io import BANDS, CORES, ROWS, K, flags


def main() -> None:
    args = flags(__doc__).parse_args()
    work = args.output / "work"
    # Its own loading, through PyArrow, fails on the kernel corpus's longest records.
    with open(args.input, "rb") as lines:
        datasets.Dataset.from_list(list(map(orjson.loads, lines))).save_to_disk(work / "input")
    settings = {
        "path": work / "input",
        "column": "text",
        "cache_dir": work / "cache",
        "output": work / "kept",
        "num_proc": CORES,
        "ngram": K,
        "min_length": 0,
        "num_perm": BANDS * ROWS,
        "b": BANDS,
        "r": ROWS,
        "hash_func": "xxh3",
        "hash_bits": 32,
    }
    minhash.main(["--local", *(f"--{name}={value}" for name, value in settings.items())], standalone_mode=False)
    # Its result is the Arrow files. The check needs only their ids.
    datasets.load_from_disk(work / "kept").select_columns("id").to_json(args.output / "kept" / "ids.jsonl")
    shutil.rmtree(work)


if __name__ == "__main__":
    main()
