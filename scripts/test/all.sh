#!/usr/bin/env bash
# Runs every test on the version that PG chooses. pg_upgrade starts from UPGRADE_FROM, or from the same.
source "$(dirname "$0")/../common.sh"

use_postgres_to_upgrade_to
upgrade_from=$BINDIR
if [[ $UPGRADE_FROM != "$MAJOR" ]]; then
    upgrade_from=$(use_postgres_from "$SOURCE" "$UPGRADE_FROM" && install_extension && echo "$BINDIR")
fi
need_packages "libfaketime, libnss-wrapper, locales"
need_cargo_pgrx

# So that "cargo pgrx test" can be called directly too. An existing set-up is left alone.
if [[ ! -e ${PGRX_HOME:-$HOME/.pgrx}/config.toml ]]; then
    say "pointing cargo-pgrx at $PG_CONFIG"
    cargo pgrx init --no-run "--pg$MAJOR" "$PG_CONFIG"
fi

say "unit, property and in-server tests on PostgreSQL $MAJOR"
(cd "$CRATE" && PGRX_PG_CONFIG_PATH=$PG_CONFIG cargo pgrx test "pg$MAJOR")

# This replaces the build for tests that cargo-pgrx installed.
install_extension
say "cluster tests on PostgreSQL $MAJOR"
SNOWFLAKE_UPGRADE_FROM=$upgrade_from run_tests cluster --test-threads 4
((MAJOR < 19)) || run_tests pg19
