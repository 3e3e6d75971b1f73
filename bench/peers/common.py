"""What the peers' drivers share. Each library is imported only by the drivers that use it."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def sampled() -> Iterator[None]:
    """Wrap each stretch of work that is done on a sample only. The harness scales up its time."""
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(json.dumps({"Wall": time.perf_counter() - wall, "CPU": time.process_time() - cpu}))


def write_csv(path: str, **columns: object) -> None:
    """Write NumPy arrays or lists as the named columns of a CSV file."""
    import pyarrow as pa
    from pyarrow import csv

    csv.write_csv(pa.table(columns), path, csv.WriteOptions(batch_size=16384))
