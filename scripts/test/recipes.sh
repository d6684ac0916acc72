# shellcheck shell=bash
# What the scripts need that run the manual's recipes on the throwaway server.

CREATE_EXTENSION="CREATE SCHEMA ids; CREATE EXTENSION pg_snowflake SCHEMA ids"

# recipe PAGE LANGUAGE N prints the page's Nth block in that language.
recipe() {
    awk -v fence="\`\`\`$2" -v wanted="$3" \
        '/^```/ && inside { exit } inside { print } $0 == fence && ++seen == wanted { inside = 1 }' "docs/$1.md"
}

value() { "$BINDIR/psql" --no-psqlrc --quiet --no-align --tuples-only --set ON_ERROR_STOP=1 <<<"$1"; }

holds() { [[ $(value "SELECT $1") == t ]] || die "this does not hold: $1"; }

# fails_with PHRASE COMMAND...
fails_with() {
    local output
    if output=$("${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then die "wanted a failure with \"$1\": $output"; fi
}

use_new_database() {
    value "CREATE DATABASE $1"
    export PGDATABASE=$1
    value "$CREATE_EXTENSION"
}
