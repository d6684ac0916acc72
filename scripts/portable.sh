#!/bin/sh
# Prints the portable edition: as a script for the schema that is given, or else as an extension's.
# It needs only what POSIX has.
set -eu
cd "$(dirname "$0")/.."
export LC_ALL=C

version=$(sed -n "s/^default_version = '\(.*\)'/\1/p" pg_snowflake.control)
if [ $# = 0 ]; then
    is_extension=true schema=@extschema@
else
    # The name also goes into strings and formats.
    case $1 in
    '' | pg_* | snowflake_internal | *[!A-Za-z0-9_\ -]* | ????????????????????????????????????????????????????????????????*)
        echo "error: SCHEMA must be up to 63 letters, digits, spaces, _ and -, and not a reserved name: \"$1\"" >&2
        exit 1
        ;;
    esac
    is_extension=false schema=\"$1\"
fi

run_once() {
    scripts/join-sql.sh portable schema | if $is_extension; then cat; else sed /pg_extension_config_dump/d; fi
}

# They are created with only pg_catalog in the search_path, so the public ones get their schema.
routines() {
    {
        sed 's/snowflake_registry\._/snowflake_internal./g' sql/registry/layouts.sql
        scripts/join-sql.sh portable routines
        awk '/^COMMENT ON FUNCTION (snowflake_|_snowflake_(preview|problems|status|lease_until)[(])/, /;$/' sql/native/*.sql
    } | sed -E 's/^(CREATE|COMMENT ON) (FUNCTION|PROCEDURE|VIEW) (_?snowflake_[a-z_]+[( ])/\1 \2 @extschema@.\3/'
}

while IFS= read -r line; do
    case $line in
    @schema@) run_once ;;
    @routines@) routines ;;
    @rights@) cat sql/schema/rights.sql ;;
    *) printf '%s\n' "$line" ;;
    esac
done <sql/portable/install.sql.in | sed "s/@version@/$version/g; s/@is_extension@/$is_extension/; s/@extschema@/$schema/g"
