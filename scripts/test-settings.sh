#!/usr/bin/env bash
# Runs the tests of the SQL tools again, in a Turkish locale and under the worst settings that a user can choose.
source "$(dirname "$0")/common.sh"

use_postgres
need_packages libfaketime
install_extension
say "the tools under odd settings on PostgreSQL $MAJOR"
SNOWFLAKE_ODD=1 run_tests cluster --test-threads 4 converting:: online:: partitions:: monitoring::check
