#!/usr/bin/env bash
# Runs docs/citus.md on a cluster. Citus must be installed in the private copy of PostgreSQL that PG chooses.
source "$(dirname "$0")/common.sh"

use_postgres
[[ -e $("$PG_CONFIG" --sharedir)/extension/citus.control ]] ||
    die "these tests need Citus 13.2 or later, installed for $PG_CONFIG"
need_packages libfaketime
install_extension
run_tests citus --test-threads 2
