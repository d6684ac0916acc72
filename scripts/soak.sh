#!/usr/bin/env bash
# Inserts under random faults. SEED, IDS, FAULTS and MINUTES change the defaults.
source "$(dirname "$0")/common.sh"

use_postgres
need_packages libfaketime
install_extension
SNOWFLAKE_BINDIR=$BINDIR cargo run --locked --quiet --package bench --bin soak
