#!/bin/sh
# Indexes the books that arrived in this run's interval. A retry writes the same file again.
set -eu
mkdir -p index
awk -F '\t' -v from="$SCHEDPLAN_INTERVAL_START" -v to="$SCHEDPLAN_INTERVAL_END" \
  'NR > 1 && $1 >= from && $1 < to { print $2 }' catalogue.tsv > "index/$SCHEDPLAN_DATA_DATE.txt"
echo "indexed $SCHEDPLAN_INTERVAL_START to $SCHEDPLAN_INTERVAL_END"
