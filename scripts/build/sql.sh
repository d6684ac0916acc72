#!/bin/sh
# Prints one of the scripts that install or upgrade: it joins files of sql/, and fills in the version
# and the schemas. It needs only what POSIX has.
#
#   sql.sh native | portable | registry      an extension's script
#   sql.sh core SCHEMA | convert SCHEMA      the portable edition's two files
set -eu
cd "$(dirname "$0")/../../sql"
export LC_ALL=C

version=$(sed -n "s/^default_version = '\(.*\)'/\1/p" ../pg_snowflake.control)
schema=@extschema@ helpers=snowflake_internal.
if [ $# = 2 ]; then
    # The name also goes into strings and formats.
    case $2 in
    '' | pg_* | snowflake_internal | *[!A-Za-z0-9_\ -]* | ????????????????????????????????????????????????????????????????*)
        echo "error: SCHEMA must be up to 63 letters, digits, spaces, _ and -, and not a reserved name: \"$2\"" >&2
        exit 1
        ;;
    esac
    schema=\"$2\"
fi

begin="install/begin.sql install/found.sql install/helpers.sql install/marks.sql"
shared="partitions tail check install/comments.sql"
native="$begin install/native.sql common native $shared"
portable="$begin install/portable.sql common layout_text portable $shared install/portable_end.sql"
conversion="install/convert_begin.sql widen convert"

case ${1:-}-$# in
native-1) parts="$native install/core_end.sql $conversion install/end.sql" ;;
portable-1) parts="$portable install/core_end.sql $conversion install/end.sql" ;;
core-2)
    parts="install/file_head.sql install/file_schema.sql $portable install/file_without_conversion.sql
           install/file_adopted.sql install/core_end.sql install/file_core_end.sql
           install/end.sql install/file_foot.sql"
    ;;
convert-2)
    parts="install/file_head.sql install/file_convert_head.sql install/found.sql $conversion
           install/file_adopted.sql install/end.sql install/file_foot.sql"
    ;;
registry-1)
    parts="install/registry_begin.sql layout_text registry install/registry_end.sql"
    helpers=snowflake_registry._
    ;;
*)
    echo "usage: sql.sh native|portable|registry, or sql.sh core|convert SCHEMA" >&2
    exit 1
    ;;
esac

# A folder stands for its files, by name. Bodies in quotes are not checked until they run, so only a
# view, a RETURN body or a SUPPORT clause needs what it names to come first.
for part in $parts; do
    find "$part" -name '*.sql' | sort
done | while read -r file; do
    cat "$file"
    echo
done | sed "s/@version@/$version/g; s/@extschema@/$schema/g; s/@helpers@/$helpers/g"
