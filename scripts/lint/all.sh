#!/usr/bin/env bash
# Runs every linter and type checker. Clippy sees the code of one PostgreSQL version, which PG chooses.
source "$(dirname "$0")/../common.sh"
source scripts/test/examples.sh

use_postgres
need_packages "shellcheck, rubocop"
need_example_tools

scripts/lint/sql.sh
cargo fmt --all --check
PGRX_PG_CONFIG_PATH=$PG_CONFIG cargo clippy --locked --manifest-path "$CRATE/Cargo.toml" --workspace --all-targets \
    --no-default-features --features "pg$MAJOR" -- --deny warnings
shellcheck --external-sources --source-path=SCRIPTDIR scripts/*.sh scripts/*/*.sh .ci/run
for folder in examples tests/clients; do
    (cd "$folder" && "$VENV/bin/ruff" check && "$VENV/bin/ruff" format --check && "$VENV/bin/mypy")
done
(cd tests/clients/rails && rubocop --format quiet)
(cd examples/node && npm run --silent lint)
