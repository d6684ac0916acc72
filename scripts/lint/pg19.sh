#!/usr/bin/env bash
# Type-checks and lints the library for PostgreSQL 19 where there is no such server, and no Rust as
# new as its pgrx asks for. Where there are, "make lint PG=19" covers the library's tests too.
source "$(dirname "$0")/../common.sh"

need_build_tools

shared_lines() { sed '/^\[features\]/,/^$/d' "$1" | grep -vE '^(#|$|pgrx|rust-version|autotests|members)'; }
diff <(shared_lines Cargo.toml | sed '/^\[profile.dev.package.bench\]/,+1d') <(shared_lines pg19/Cargo.toml) ||
    die "pg19/Cargo.toml must follow Cargo.toml"

# With DOCS_RS, pgrx takes the bindings that it ships, and reads no headers.
DOCS_RS=1 cargo clippy --locked --ignore-rust-version --manifest-path pg19/Cargo.toml --target-dir target -- --deny warnings
