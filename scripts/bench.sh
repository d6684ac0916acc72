#!/usr/bin/env bash
# Runs the benchmark on a release build. ONLY=word picks the sections whose name has that word.
source "$(dirname "$0")/common.sh"

use_postgres
install_extension
say "peers are measured if they are installed for $PG_CONFIG"
SNOWFLAKE_BINDIR=$BINDIR cargo run --locked --quiet --package bench --bin bench -- "${ONLY:-}"
