#!/usr/bin/env bash
# Generates under random faults. SEED, IDS, FAULTS and MINUTES change the defaults.
# SERVERS=4 runs a fleet that leases its nodes. With WORKER_ID=1 as well, all its servers have that node
# instead, and the run must fail. EDITION=portable runs the one server on the portable edition.
source "$(dirname "$0")/common.sh"

use_postgres
need_packages libfaketime
[[ ${EDITION:-} == portable ]] || install_extension
SNOWFLAKE_EDITION=${EDITION:-} SNOWFLAKE_BINDIR=$BINDIR cargo run --locked --quiet --package bench --bin soak
