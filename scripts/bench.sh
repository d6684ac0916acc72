#!/usr/bin/env bash
# Runs the benchmark on a release build. ONLY='loops burst' picks the sections whose names have any of
# those words. CHART=docs/generators.svg draws the figures of those two sections into that file.
source "$(dirname "$0")/common.sh"

use_postgres
need_packages valgrind
install_extension
say "peers are measured if they are installed for $PG_CONFIG"
SNOWFLAKE_BINDIR=$BINDIR cargo run --locked --quiet --package bench --bin bench
