#!/usr/bin/env bash
# Installs the .deb, the tarball and a fresh clone, each into a scratch copy of PostgreSQL's
# packages, runs the quick start and creates the registry there, and checks that removal leaves nothing behind.
source "$(dirname "$0")/../common.sh"

use_postgres
[[ $SOURCE == apt ]] || die "apt has no PostgreSQL $MAJOR to package for; add the PostgreSQL project's apt repository"
scripts/build/package.sh
packages=$PWD/target/package/$MAJOR

scratch=$WORK/test-package
rm -rf "$scratch"
mkdir -p "$scratch/dpkg" "$scratch/tarball"
cp -a "$WORK/apt-$MAJOR" "$scratch/root"
BINDIR=$scratch/root/usr/lib/postgresql/$MAJOR/bin
library_dir=$("$BINDIR/pg_config" --pkglibdir)
extension_dir=$("$BINDIR/pg_config" --sharedir)/extension

remove_files() { rm -f "$library_dir/pg_snowflake.so" "$extension_dir"/pg_snowflake[._-]*; }
list_files() { find "$scratch/root" | sort; }
remove_files
list_files >"$scratch/before"

check_quick_start() (
    start_throwaway_server
    run_quick_start | grep -E '^ [0-9]{19} \|.*\| +[0-9]+ \| +[0-9]+ \|'
    "$BINDIR/psql" --no-psqlrc --quiet --command 'CREATE EXTENSION pg_snowflake_registry'
)

scratch_dpkg() {
    PATH=$PATH:/usr/sbin:/sbin dpkg --instdir="$scratch/root" --admindir="$scratch/dpkg" \
        --log=/dev/null --force-not-root --ignore-depends="postgresql-$MAJOR,libc6,libgcc-s1" "$@"
}

say "the portable edition's files"
(
    start_throwaway_server
    cat "$packages"/pg_snowflake-*.sql "$packages"/pg_snowflake_convert-*.sql | "$BINDIR/psql" --no-psqlrc --set ON_ERROR_STOP=1
)

say "the .deb"
apt-get install --simulate "$packages"/*.deb >/dev/null
scratch_dpkg --install "$packages"/*.deb
check_quick_start
scratch_dpkg --purge "postgresql-$MAJOR-pg-snowflake"
list_files | diff "$scratch/before" -

say "the tarball"
tar --extract --strip-components=1 --file "$packages"/*.tar.gz -C "$scratch/tarball"
cp "$scratch"/tarball/lib/* "$library_dir"
cp "$scratch"/tarball/extension/* "$extension_dir"
check_quick_start
remove_files
list_files | diff "$scratch/before" -

say "make install from a fresh clone of the last commit"
git clone --quiet "file://$PWD" "$scratch/clone"
# Only the dependencies are not compiled again.
mkdir "$scratch/clone/target"
cp -a target/release "$scratch/clone/target"
rm -rf "$scratch"/clone/target/release/.fingerprint/pg_snowflake-*
CARGO_TERM_QUIET=true make_install "$scratch/clone" "$library_dir" "$extension_dir"
make --silent -C "$scratch/clone" clean
check_quick_start
make --silent -C "$scratch/clone" uninstall PG_CONFIG="$BINDIR/pg_config"
list_files | diff "$scratch/before" -
rm -rf "$scratch"
