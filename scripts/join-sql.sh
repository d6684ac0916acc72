#!/bin/sh
# Prints the SQL of an edition, such as "native": the folders in the order of their layers, and each
# folder's files by name. Bodies in quotes are not checked until they run, so only a view, a RETURN
# body or a SUPPORT clause needs what it names to come first.
set -eu
cd "$(dirname "$0")/../sql"
edition=${1:?usage: join-sql.sh EDITION [schema|routines]}
part=${2:-}

for folder in schema common "$edition" partitions tail widen convert check; do
    case $part-$folder in schema-schema | -*) ;; schema-* | routines-schema) continue ;; esac
    [ ! -d "$folder" ] || find "$folder" -name '*.sql' ! -path schema/rights.sql | LC_ALL=C sort
done | while read -r file; do
    cat "$file"
    echo
done
[ -n "$part" ] || cat schema/rights.sql
