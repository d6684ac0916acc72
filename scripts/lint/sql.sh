#!/usr/bin/env bash
# Checks the body of every routine, with plpgsql_check or with PostgreSQL's own parser. It compiles
# nothing. Only apt has plpgsql_check, so this takes the oldest version that apt offers, whatever PG says.
source "$(dirname "$0")/../common.sh"

use_postgres_from apt "$(default_major)"
[[ -e $("$PG_CONFIG" --pkglibdir)/plpgsql_check.so ]] ||
    unpack_packages "$WORK/apt-$MAJOR" "postgresql-$MAJOR-plpgsql-check"
start_throwaway_server

{
    # The C functions become built-in ones that the planner never calls, so that no library is needed.
    scripts/build/sql.sh native | sed -E "s/@extschema@/public/g; s/ SUPPORT [a-z_.]+//
        s/LANGUAGE c( IMMUTABLE| STABLE| VOLATILE)? /LANGUAGE internal /
        s/'MODULE_PATHNAME', '[a-z0-9_]+'/'int8in'/"
    scripts/build/sql.sh registry
    cat scripts/lint/routines.sql
} | "$BINDIR/psql" --no-psqlrc --quiet --single-transaction --set ON_ERROR_STOP=1 --set SHOW_CONTEXT=never --file -

"$BINDIR/createdb" portable
{ scripts/build/sql.sh core ids && scripts/build/sql.sh convert ids && cat scripts/lint/routines.sql; } |
    "$BINDIR/psql" --no-psqlrc --quiet --single-transaction --set ON_ERROR_STOP=1 --set SHOW_CONTEXT=never --file - portable
