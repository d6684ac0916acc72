#!/bin/sh
# need-rust.sh CRATE MAJOR
# Says in one line that Rust is missing or too old, where cargo would list every crate that objects.
oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$1/Cargo.toml")
found=$(rustc --version 2>/dev/null | cut -d' ' -f2)
[ -n "$found" ] && [ "$(echo "$found" | cut -d. -f2)" -ge "${oldest#*.}" ] && exit
echo "Building for PostgreSQL $2 needs Rust $oldest or later, and PATH has ${found:-none}." >&2
exit 1
