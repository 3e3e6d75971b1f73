"""Remove the documents that share 12 words with a reference, by datatrove's n-gram decontamination."""

import argparse
import os
import shutil
from pathlib import Path

import numpy as np
import orjson
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.decont.n_grams import NGramsDecontConfig, NGramsDecontFilter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.hashing import create_hash_func
from datatrove.utils.text import TextNormConfig, ngrams, simplify_text

from dedup_datatrove import Spaces
from dedup_io import CORES, parts, read


def write_index(references: Path, config: NGramsDecontConfig, path: Path) -> None:
    """Write what NGramsDecontIndexer would, which cannot run without the tasks of lighteval."""
    hasher, hashes = create_hash_func(config.hash_config), set[int]()
    for line in references.read_bytes().splitlines():
        words = simplify_text(orjson.loads(line)["text"], config.norm_config).split()
        hashes.update(map(hasher, map(" ".join, ngrams(words, config.n_grams))))
    np.array(list(hashes), dtype=config.hash_config.np_descr).tofile(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", required=True)
    parser.add_argument("--against", required=True, type=Path)
    parser.add_argument("--clean", required=True, type=Path)
    args = parser.parse_args()
    work = args.clean / "work"
    files, index = work / "files", work / "index"
    files.mkdir(parents=True)
    index.mkdir()
    for i, part in enumerate(parts(args.input, os.path.getsize(args.input) // CORES)):  # a task takes whole files
        (files / f"{i:04}.jsonl").write_bytes(read(args.input, part))

    # Like ours, these words keep their digits and accents.
    words = TextNormConfig(norm_numbers=False, norm_unicode_diacritics=False)
    config = NGramsDecontConfig(n_grams=12, norm_config=words)
    write_index(args.against, config, index / "references.index.hashes")
    steps = [
        JsonlReader(str(files)),
        NGramsDecontFilter(str(index), config, language=Spaces()),
        JsonlWriter(str(args.clean), compression=None),
    ]
    LocalPipelineExecutor(steps, CORES, CORES, str(work / "logs"), start_method="fork").run()
    shutil.rmtree(work)


if __name__ == "__main__":
    main()
