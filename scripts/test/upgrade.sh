#!/usr/bin/env bash
# Tests the upgrade from each release, whose library and scripts it builds from git's history.
# PG chooses the version of PostgreSQL, and UPGRADE_FROM the one that pg_upgrade starts from.
source "$(dirname "$0")/../common.sh"

# Oldest first.
RELEASES=(
    0.1.0=e63cf0f5c447bddcaee212d278b2045912ccb1a2
    0.2.0=f1b3efc511f36bffc8046a3d906965aeecb69167
    0.3.0=9ff6e0833f805aa9bdbf1daff09f5340554dd13e
)

# build_release VERSION COMMIT DIRECTORY
# A debug build in our own target directory, with the pg_config and the flags that cargo-pgrx gets, so
# that no dependency is compiled again.
build_release() (
    PG=$MAJOR use_postgres
    git cat-file -e "$2^{commit}" 2>/dev/null ||
        die "this needs $1, which is commit ${2:0:7}; use a full clone, or run git fetch --unshallow"
    say "building pg_snowflake $1 for PostgreSQL $MAJOR"
    local tree=$3-source target=$PWD/target name=released_${1//./_}
    rm -rf "$tree"
    mkdir -p "$tree"
    git archive "$2" | tar --extract --touch -C "$tree"
    # It takes today's profiles, and a name under which it doesn't overwrite today's library.
    sed -i -e "/^\[lib\]/a name = \"$name\"" -e '/^\[profile/,$d' "$tree/Cargo.toml"
    sed -n '/^\[profile/,$p' Cargo.toml >>"$tree/Cargo.toml"
    PGRX_PG_CONFIG_PATH=$PG_CONFIG cargo build --locked --quiet --lib "$PGRX_BUILD_FLAGS" \
        --manifest-path "$tree/Cargo.toml" --target-dir "$target" --no-default-features --features "pg$MAJOR"
    cp "$target/debug/lib$name.so" "$tree/pg_snowflake.so"
    make --no-print-directory --silent -C "$tree" install PG_CONFIG="$PG_CONFIG" --old-file pg_snowflake.so \
        LIBRARY=pg_snowflake.so LIBRARY_DIR="$tree/files" EXTENSION_DIR="$tree/files/extension" >&2
    if [[ -d $tree/sql/portable ]]; then
        make --no-print-directory --silent -C "$tree" portable install-portable PG_CONFIG="$PG_CONFIG" \
            EXTENSION_DIR="$tree/files/portable_extension" >&2
        cp "$tree/target/portable/pg_snowflake.sql" "$tree/files/portable.sql"
    fi
    mv "$tree/files" "$3"
    rm -r "$tree"
)

# Sets RELEASED_BINDIR to a second copy of the PostgreSQL that use_postgres chose, for the tests to
# replace files in. The releases' files are beside that directory. They are built once for each major
# version, whoever distributes it.
prepare_releases() {
    RELEASED_BINDIR=$(use_postgres_from "$SOURCE" "$MAJOR" -upgrading && echo "$BINDIR")
    local builds=$WORK/releases-$MAJOR release
    for release in "${RELEASES[@]}"; do
        [[ -e $builds/${release%=*} ]] || build_release "${release%=*}" "${release#*=}" "$builds/${release%=*}"
    done
    ln -sfn "$builds" "${RELEASED_BINDIR%/*}/releases"
}

[[ ${PG:-} != 19 ]] || die "no release before 0.3.0 runs on PostgreSQL 19; make test covers pg_upgrade to it"
use_postgres_to_upgrade_to
need_packages libfaketime
need_cargo_pgrx
install_extension
prepare_releases
export SNOWFLAKE_BINDIR=$BINDIR SNOWFLAKE_RELEASED=$RELEASED_BINDIR SNOWFLAKE_PGRX_PACKAGE=$PWD/target/pgrx-package
SNOWFLAKE_PORTABLE_BINDIR=$(portable_extension_bindir)
export SNOWFLAKE_PORTABLE_BINDIR SNOWFLAKE_RELEASES="${RELEASES[*]%=*}"

say "packaging with cargo-pgrx"
rm -rf "$SNOWFLAKE_PGRX_PACKAGE"
# A debug build has the same SQL, and shares its dependencies with "cargo pgrx test".
PGRX_PG_CONFIG_PATH=$PG_CONFIG cargo pgrx package --debug --pg-config "$PG_CONFIG" --out-dir "$SNOWFLAKE_PGRX_PACKAGE"

use_postgres_from "$SOURCE" "$UPGRADE_FROM"
prepare_releases
export SNOWFLAKE_RELEASED_UPGRADE_FROM=$RELEASED_BINDIR

say "upgrade tests"
BINDIR=$SNOWFLAKE_BINDIR run_tests upgrade
