#!/bin/sh
# Writes the script that leads from the last release to the version in development: a check of the
# library, the handwritten changes in sql/upgrade, and what differs from all that the released scripts
# have made. It goes into sql/, where cargo-pgrx looks. With --freeze, it becomes a released script.
set -eu
cd "$(dirname "$0")/.."

frozen=sql/upgrade/released.sha256
released_scripts=$(awk '{ print $2 }' $frozen)
released=$(sed -n '$s/.*--\(.*\)\.sql/\1/p' $frozen)
version=$(sed -n "s/^default_version = '\(.*\)'/\1/p" pg_snowflake.control)
script=sql/pg_snowflake--$released--$version.sql
handwritten=sql/upgrade/from_$released.sql
[ -e "$handwritten" ] || handwritten=/dev/null

# shellcheck disable=SC2086 # The names have no spaces.
changes=$(scripts/join-sql.sh native | LC_ALL=C awk -f scripts/sql-changes.awk \
    sql/upgrade/untouched_since_0.1.0.sql $released_scripts "$handwritten" is_current=1 -)

if [ "$version" = "$released" ]; then
    [ -n "$changes" ] || exit 0
    echo "error: $version is released, so raise the version before you change its SQL" >&2
    exit 1
fi

text=$(
    echo "-- Written by scripts/upgrade-script.sh."
    printf '%s\n\n' '\echo Use "ALTER EXTENSION pg_snowflake UPDATE" to load this file. \quit'
    sed "s/@version@/$version/; s/@symbol@/pg_snowflake_$(echo "$version" | tr . _)/" sql/upgrade/library_check.sql
    echo
    cat "$handwritten"
    printf '\n%s\n' "$changes"
)
# Left alone if it is right, so that "sudo make install" leaves no file of root's.
printf '%s\n' "$text" | cmp -s - "$script" || printf '%s\n' "$text" >"$script"

if [ "${1:-}" = --freeze ]; then
    sha256sum "$script" >>$frozen
    git add --force "$script" $frozen
    [ "$handwritten" = /dev/null ] || git rm --quiet --force "$handwritten"
fi
