#!/usr/bin/env bash
# Builds packages in target/package: the portable edition's files, a tarball,
# a .deb if apt offers that PostgreSQL, and from 18 the files of an image volume.
# ARCH=arm64 builds them for Arm on another processor.
source "$(dirname "$0")/../common.sh"
source scripts/build/arm.sh

own_arch=$(dpkg --print-architecture)
ARCH=${ARCH:-$own_arch}
if [[ $ARCH == "$own_arch" ]]; then
    use_postgres
    processor=$(uname -m) tools='' output=target/package/$MAJOR
elif [[ $ARCH == arm64 ]]; then
    use_arm_postgres
    processor=aarch64 tools=aarch64-linux-gnu- output=target/package/$MAJOR-arm64 PATH=$ARM_PATH
else
    die "ARCH must be $own_arch or arm64, not \"$ARCH\""
fi

version=$(sed -n "s/^default_version = '\(.*\)'/\1/p" pg_snowflake.control)
name=postgresql-$MAJOR-pg-snowflake
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf "$output"
mkdir -p "$output"

# stage_files LIBRARY_DIR EXTENSION_DIR DOC_DIR
stage_files() {
    make --no-print-directory --silent install PG_CONFIG="$PG_CONFIG" LIBRARY_DIR="$1" EXTENSION_DIR="$2"
    "${tools}strip" --strip-unneeded "$1/pg_snowflake.so"
    chmod 644 "$1/pg_snowflake.so"
    install -D -m 644 -t "$3" README.md CHANGELOG.md
    cp -R --no-preserve=mode docs "$3"
    install -D -m 644 -t "$3/examples" examples/partition_table.sql
}

scripts/build/sql.sh core ids >"$output/pg_snowflake-$version.sql"
scripts/build/sql.sh convert ids >"$output/pg_snowflake_convert-$version.sql"
scripts/build/sql.sh portable >"$output/pg_snowflake_tle-$version.sql"

tarball=pg_snowflake-$version-pg$MAJOR-linux-$processor
stage_files "$stage/$tarball/lib" "$stage/$tarball/extension" "$stage/$tarball"
tar --create --gzip --owner=0 --group=0 --file "$output/$tarball.tar.gz" -C "$stage" "$tarball"

# From 18, a server can find an extension outside its installation.
if ((MAJOR >= 18)); then
    mkdir -p "$output/image/share"
    cp -R "$stage/$tarball/lib" "$output/image"
    cp -R "$stage/$tarball/extension" "$output/image/share"
fi

if [[ $SOURCE != apt ]]; then
    say "apt has no PostgreSQL $MAJOR, so there is no .deb; for one, add the PostgreSQL project's apt repository"
    ls -d "$output"/*
    exit
fi

root=$stage/debian/$name
library_dir=$root/usr/lib/postgresql/$MAJOR/lib
stage_files "$library_dir" "$root/usr/share/postgresql/$MAJOR/extension" "$root/usr/share/doc/$name"
mkdir "$root/DEBIAN"
touch "$stage/debian/control"
depends=$(cd "$stage" && DEB_HOST_ARCH=$ARCH dpkg-shlibdeps -O --warnings=0 ${tools:+"-l/usr/${tools%-}/lib"} "$library_dir/pg_snowflake.so")
# On an Arm machine, the cross-compiler's libraries have their plain names.
depends=$(sed 's/-arm64-cross//g; s/:arm64//g' <<<"$depends")
(cd "$root" && find usr -type f -exec md5sum {} +) >"$root/DEBIAN/md5sums"
cat >"$root/DEBIAN/control" <<CONTROL
Package: $name
Version: $version-1
Architecture: $ARCH
Maintainer: pg_snowflake developers
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: postgresql-$MAJOR, ${depends#shlibs:Depends=}
Section: database
Priority: optional
Description: Snowflake IDs for PostgreSQL $MAJOR
 Ordered, unique bigint keys that hold their time, and never repeat across
 clock steps, crashes, failovers and restores.
CONTROL
dpkg-deb --root-owner-group --build "$root" "$output" >/dev/null
ls -d "$output"/*
