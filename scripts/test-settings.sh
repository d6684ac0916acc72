#!/usr/bin/env bash
# Runs the tests of the SQL tools again, in a Turkish locale and under the worst settings that a user can choose.
source "$(dirname "$0")/common.sh"

use_postgres
need_packages libfaketime
install_extension
say "the tools under odd settings on PostgreSQL $MAJOR"
# The test that is left out asserts what the caller's settings are.
SNOWFLAKE_ODD=1 run_tests cluster --test-threads 4 converting:: online:: partitions:: following:: monitoring::check \
    --skip users_code_runs_under_the_callers_settings
