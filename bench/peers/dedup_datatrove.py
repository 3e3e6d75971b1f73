"""Deduplicate a JSON Lines file with the four MinHash stages of datatrove."""

import os
import shutil
from typing import Any

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.word_tokenizers import WordTokenizer

from dedup_io import BANDS, CORES, ROWS, K, flags, parts, read


class Spaces(WordTokenizer):  # type: ignore[misc]
    """Datatrove has already turned punctuation into spaces. Its default, spaCy, would only be slower."""

    def word_tokenize(self, text: str) -> list[str]:
        return text.split()

    def sent_tokenize(self, text: str) -> list[str]:
        return [text]

    def span_tokenize(self, text: str) -> list[tuple[int, int]]:
        return [(0, len(text))]


def main() -> None:
    args = flags(__doc__).parse_args()
    work = args.output / "work"
    files, signatures, buckets, removals = (str(work / name) for name in ("files", "signatures", "buckets", "removals"))
    os.makedirs(files)
    for i, part in enumerate(parts(args.input, os.path.getsize(args.input) // CORES)):  # a task takes whole files
        (work / "files" / f"{i:04}.jsonl").write_bytes(read(args.input, part))

    # Like ours, these words keep their digits and accents.
    words = minhash.TextNormConfig(norm_numbers=False, norm_unicode_diacritics=False)
    config = minhash.MinhashConfig(n_grams=K, num_buckets=BANDS, hashes_per_bucket=ROWS, norm_config=words)
    writer = JsonlWriter(str(args.output / "kept"), compression=None)
    stages: list[tuple[int, list[Any]]] = [
        (CORES, [JsonlReader(files), minhash.MinhashDedupSignature(signatures, config, Spaces())]),
        (BANDS, [minhash.MinhashDedupBuckets(signatures, buckets, config=config, lines_to_buffer=4096)]),
        (1, [minhash.MinhashDedupCluster(buckets, removals, config, lines_to_buffer=4096)]),
        (CORES, [JsonlReader(files), minhash.MinhashDedupFilter(removals), writer]),
    ]
    for i, (tasks, steps) in enumerate(stages):
        logs = str(work / f"logs-{i}")
        LocalPipelineExecutor(steps, tasks, min(tasks, CORES), logs, start_method="fork").run()
    shutil.rmtree(work)


if __name__ == "__main__":
    main()
