#!/usr/bin/env bash
# Checks the body of every routine, with plpgsql_check or with PostgreSQL's own parser. It compiles
# nothing. Only apt has plpgsql_check, so this takes the oldest version that apt offers, whatever PG says.
source "$(dirname "$0")/common.sh"

use_postgres_from apt "$(default_major)"
[[ -e $("$PG_CONFIG" --pkglibdir)/plpgsql_check.so ]] ||
    unpack_packages "$WORK/apt-$MAJOR" "postgresql-$MAJOR-plpgsql-check"
start_throwaway_server
make --no-print-directory --silent install-registry PG_CONFIG="$BINDIR/pg_config" EXTENSION_DIR="$SERVER/registry"

{
    echo "SET check_function_bodies = off;"
    # The C functions become built-in ones that the planner never calls, so that no library is needed.
    scripts/join-sql.sh native | sed -E "s/@extschema@/public/g; /^SELECT .*pg_extension_config_dump/d
        s/LANGUAGE c (IMMUTABLE|STABLE|VOLATILE)/LANGUAGE internal/; s/ SUPPORT [a-z_]+//
        s/'MODULE_PATHNAME', '[a-z0-9_]+'/'int8in'/"
    cat "$SERVER"/registry/pg_snowflake_registry--0.2.0--*.sql scripts/lint-sql.sql
} | "$BINDIR/psql" --no-psqlrc --quiet --single-transaction --set ON_ERROR_STOP=1 --set SHOW_CONTEXT=never --file -

"$BINDIR/createdb" portable
{ scripts/portable.sh ids && cat scripts/lint-sql.sql; } |
    "$BINDIR/psql" --no-psqlrc --quiet --single-transaction --set ON_ERROR_STOP=1 --set SHOW_CONTEXT=never --file - portable
