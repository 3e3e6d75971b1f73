#!/bin/sh
# Deduplicates the new files of ROOT/crawl into ROOT/clean/DATE. ROOT is a folder or a gs:// URL.
# Running it again on the same day is safe. Any further arguments go to dedup.
set -eu
root=${1:?usage: nightly.sh ROOT [FLAG...]}
shift

exec dedup --input "$root/crawl" --state "$root/state" --output "$root/clean/$(date -u +%F)" \
  --max_removed 0.9 --log_format json "$@"
