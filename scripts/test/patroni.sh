#!/usr/bin/env bash
# Runs the recipes of docs/guides/patroni.md under Patroni and etcd, on loopback addresses.
source "$(dirname "$0")/../common.sh"
source scripts/test/examples.sh

use_postgres
need_packages "libfaketime, libnss-wrapper"
install_extension
need_venv "$WORK/patroni" tests/patroni/requirements.txt
etcd=$WORK/etcd/usr/bin/etcd
[[ -x $etcd ]] || unpack_packages "$WORK/etcd" etcd-server

say "Patroni tests on PostgreSQL $MAJOR"
SNOWFLAKE_PATRONI=$WORK/patroni/bin SNOWFLAKE_ETCD=$etcd run_tests patroni --nocapture
