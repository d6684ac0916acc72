#!/usr/bin/env bash
# Runs generated time queries at length, and then compares the buffers that they read on large tables.
# SEED, QUERIES and LARGE_QUERIES change the defaults.
source "$(dirname "$0")/common.sh"

use_postgres
install_extension
SNOWFLAKE_BINDIR=$BINDIR cargo test --locked --package cluster-tests --test planner -- --nocapture --test-threads 1
