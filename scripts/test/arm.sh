#!/usr/bin/env bash
# Builds for Arm, and runs the tests of the generator, the marks, the planner and the leases on an
# emulated server. ONLY picks others by their names.
source "$(dirname "$0")/../common.sh"
source scripts/build/arm.sh

use_arm_postgres
need_packages qemu-user

say "building pg_snowflake for PostgreSQL $MAJOR on Arm"
PATH=$ARM_PATH make --no-print-directory --silent install PG_CONFIG="$PG_CONFIG" DESTDIR=
PATH=$ARM_PATH cargo build --locked --quiet --target "$RUST_TARGET" --package disk-mock --package hook-mock

# Left out are plain SQL, long runs, and host names, whose mock can't be loaded under the emulator.
USUAL=(generating:: marks:: reading::time_ fleets::leases fleets::lost_replies fleets::two_registries
    --skip=reading::time_costs --skip=host_name)
read -ra filters <<<"${ONLY:-${USUAL[*]}}"
SNOWFLAKE_ARM_MOCKS=$PWD/target/$RUST_TARGET/debug SNOWFLAKE_UPGRADE_FROM=$BINDIR \
    run_tests cluster --test-threads 2 "${filters[@]}"
