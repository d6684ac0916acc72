#!/usr/bin/env bash
# Runs the tests that need pg_cron, pg_partman, pglogical or JIT, which only apt has, and not for every version.
source "$(dirname "$0")/../common.sh"

use_postgres
[[ $SOURCE == apt ]] || die "apt has no PostgreSQL $MAJOR, and conda-forge has no pg_cron; set PG to a version that apt has"
extension_dir=$("$PG_CONFIG" --sharedir)/extension
[[ -e $extension_dir/pg_cron.control && -e $extension_dir/pg_partman.control && -e $extension_dir/pglogical.control ]] ||
    unpack_packages "$WORK/apt-$MAJOR" "postgresql-$MAJOR-cron" "postgresql-$MAJOR-partman" "postgresql-$MAJOR-pglogical"
install_extension
run_tests cron
run_tests pglogical
run_tests jit
