#!/usr/bin/env bash
# Builds a .deb and a tarball in target/package, for a PostgreSQL that apt offers.
source "$(dirname "$0")/common.sh"

use_postgres
[[ $SOURCE == apt ]] ||
    die "apt has no PostgreSQL $MAJOR to package for; add the PostgreSQL project's apt repository"

version=$(sed -n "s/^default_version = '\(.*\)'/\1/p" pg_snowflake.control)
name=postgresql-$MAJOR-pg-snowflake
output=target/package/$MAJOR
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf "$output"
mkdir -p "$output"

# stage_files LIBRARY_DIR EXTENSION_DIR DOC_DIR
stage_files() {
    make --no-print-directory --silent install PG_CONFIG="$PG_CONFIG" LIBRARY_DIR="$1" EXTENSION_DIR="$2"
    strip --strip-unneeded "$1/pg_snowflake.so"
    chmod 644 "$1/pg_snowflake.so"
    install -D -m 644 -t "$3" README.md
    install -D -m 644 -t "$3/docs" docs/*
}

tarball=pg_snowflake-$version-pg$MAJOR-linux-$(uname -m)
stage_files "$stage/$tarball/lib" "$stage/$tarball/extension" "$stage/$tarball"
tar --create --gzip --owner=0 --group=0 --file "$output/$tarball.tar.gz" -C "$stage" "$tarball"

root=$stage/debian/$name
library_dir=$root/usr/lib/postgresql/$MAJOR/lib
stage_files "$library_dir" "$root/usr/share/postgresql/$MAJOR/extension" "$root/usr/share/doc/$name"
mkdir "$root/DEBIAN"
touch "$stage/debian/control"
libraries=$(cd "$stage" && dpkg-shlibdeps -O --warnings=0 "$library_dir/pg_snowflake.so")
(cd "$root" && find usr -type f -exec md5sum {} +) >"$root/DEBIAN/md5sums"
cat >"$root/DEBIAN/control" <<CONTROL
Package: $name
Version: $version-1
Architecture: $(dpkg --print-architecture)
Maintainer: pg_snowflake developers
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: postgresql-$MAJOR, ${libraries#shlibs:Depends=}
Section: database
Priority: optional
Description: Snowflake IDs for PostgreSQL $MAJOR
 Ordered, unique bigint keys that hold their time, and never repeat across
 clock steps, crashes, failovers and restores.
CONTROL
dpkg-deb --root-owner-group --build "$root" "$output" >/dev/null
ls "$output"/*
