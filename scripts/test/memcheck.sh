#!/usr/bin/env bash
# Runs cluster tests with their servers under valgrind's memcheck. ONLY picks them by parts of their names.
source "$(dirname "$0")/../common.sh"

# These reach much of the unsafe code with few connections, each of which takes seconds.
USUAL=(
    generating::batches::every_count_is_handled
    generating::encodings::a_registry_is_reached
    generating::everyday::it_behaves_like_nextval
    generating::sessions::the_next_call_sees_a_mark
    marks::replay
    reading::decoding::known_ids
    reading::time_corners::a_kept_bound
    reading::time_corners::odd_queries
    reading::time_plans::views_joins
)
read -ra filters <<<"${ONLY:-${USUAL[*]}}"

use_postgres
need_packages "valgrind, libfaketime, libnss-wrapper"
install_extension
tests=$(run_tests cluster --list)
for filter in "${filters[@]}"; do
    [[ $tests == *"$filter"* ]] || die "no test's name has \"$filter\""
done
say "tests under memcheck on PostgreSQL $MAJOR"
SNOWFLAKE_MEMCHECK=1 SNOWFLAKE_UPGRADE_FROM=$BINDIR run_tests cluster "${filters[@]}"
