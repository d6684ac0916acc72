#!/usr/bin/env bash
# Runs the portable edition's own tests, those that it shares with the native edition, and PGlite's example.
source "$(dirname "$0")/../common.sh"
source scripts/test/examples.sh

use_postgres
need_packages libfaketime
install_extension
need_example_tools
export SNOWFLAKE_PGBOUNCER=$WORK/pgbouncer/usr/sbin/pgbouncer
[[ -x $SNOWFLAKE_PGBOUNCER ]] || unpack_packages "$WORK/pgbouncer" pgbouncer
SNOWFLAKE_PORTABLE_BINDIR=$(portable_extension_bindir)
export SNOWFLAKE_PORTABLE_BINDIR

say "the portable edition's own tests on PostgreSQL $MAJOR"
run_tests portable --test-threads 4

say "the tests that both editions share"
all=$(run_tests cluster --list)
filters=()
while read -r filter; do
    [[ $all == *"${filter#--skip=}"* ]] || die "tests/portable/shared.txt names no test by $filter"
    filters+=("$filter")
done < <(grep -v '^#\|^$' tests/portable/shared.txt)
SNOWFLAKE_EDITION=portable SNOWFLAKE_UPGRADE_FROM=$BINDIR run_tests cluster --test-threads 4 "${filters[@]}"

say "PGlite"
make --no-print-directory --silent portable SCHEMA=ids
node examples/node/pglite.js
