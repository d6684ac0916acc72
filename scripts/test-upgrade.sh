#!/usr/bin/env bash
# Tests the upgrade from the released version, whose library and script it builds from git's history.
# PG chooses the version of PostgreSQL, and UPGRADE_FROM the one that pg_upgrade starts from.
source "$(dirname "$0")/common.sh"

RELEASED_VERSION=0.1.0
RELEASED_COMMIT=e63cf0f5c447bddcaee212d278b2045912ccb1a2

git cat-file -e "$RELEASED_COMMIT^{commit}" 2>/dev/null ||
    die "this needs $RELEASED_VERSION, which is commit ${RELEASED_COMMIT:0:7}; use a full clone, or run git fetch --unshallow"

# Sets RELEASED_BINDIR to a second copy of the PostgreSQL that use_postgres chose, for the tests to
# replace files in. The released files are beside that directory, and are built only once.
prepare_released() {
    RELEASED_BINDIR=$(use_postgres_from "$SOURCE" "$MAJOR" -upgrading && echo "$BINDIR")
    local files=${RELEASED_BINDIR%/*}/released
    [[ ! -e $files ]] || return 0

    say "building pg_snowflake $RELEASED_VERSION for PostgreSQL $MAJOR"
    local tree=$files-source
    rm -rf "$tree"
    mkdir -p "$tree/target"
    git archive "$RELEASED_COMMIT" | tar --extract -C "$tree"
    # This saves compiling the dependencies again. In one shared directory, each version's library
    # would overwrite the other's without cargo noticing.
    cp -a target/release "$tree/target"
    rm -rf "$tree"/target/release/.fingerprint/pg_snowflake-*
    make --no-print-directory --silent -C "$tree" install PG_CONFIG="$PG_CONFIG" \
        LIBRARY_DIR="$tree/files" EXTENSION_DIR="$tree/files/extension" >&2
    mv "$tree/files" "$files"
    rm -r "$tree"
}

use_postgres_to_upgrade_to
need_packages libfaketime
need_cargo_pgrx
install_extension
prepare_released
export SNOWFLAKE_BINDIR=$BINDIR SNOWFLAKE_RELEASED=$RELEASED_BINDIR SNOWFLAKE_PGRX_PACKAGE=$PWD/target/pgrx-package

say "packaging with cargo-pgrx"
rm -rf "$SNOWFLAKE_PGRX_PACKAGE"
# A debug build has the same SQL, and shares its dependencies with "cargo pgrx test".
PGRX_PG_CONFIG_PATH=$PG_CONFIG cargo pgrx package --debug --pg-config "$PG_CONFIG" --out-dir "$SNOWFLAKE_PGRX_PACKAGE"

use_postgres_from "$SOURCE" "$UPGRADE_FROM"
prepare_released
export SNOWFLAKE_RELEASED_UPGRADE_FROM=$RELEASED_BINDIR

say "upgrade tests"
cargo test --locked --package cluster-tests --test upgrade
