#!/usr/bin/env bash
# Writes the upgrade script of the version in development from the files that a fresh install runs,
# so that the two cannot differ. With --check, it fails if the committed script is out of date.
set -euo pipefail
cd "$(dirname "$0")/.."

released=0.1.0
version=$(sed -n "s/^default_version = '\(.*\)'/\1/p" pg_snowflake.control)
prelude=sql/upgrade/from_$released.sql
script=sql/pg_snowflake--$released--$version.sql

assemble() {
    echo "-- Written by scripts/upgrade-script.sh. Edit the files in sql/install and sql/upgrade instead."
    printf '%s\n\n' '\echo Use "ALTER EXTENSION pg_snowflake UPDATE" to load this file. \quit'
    cat "$prelude"
    while read -r name; do
        ! grep -qxF -- "-- unchanged: $name" "$prelude" || continue
        printf '\n-- %s\n\n' "sql/$name"
        sed -E 's/^CREATE (FUNCTION|PROCEDURE|VIEW) /CREATE OR REPLACE \1 /' "sql/$name"
    done <sql/order.txt
}

if [[ ${1:-} != --check ]]; then
    assemble >"$script"
elif ! assemble | cmp -s - "$script"; then
    echo "error: $script is out of date; run scripts/upgrade-script.sh" >&2
    exit 1
fi
