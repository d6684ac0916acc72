#!/usr/bin/env bash
# Runs the files of an image volume on a copy of PostgreSQL that has nothing of ours installed.
source "$(dirname "$0")/../common.sh"

export PG=${PG:-18}
((PG >= 18)) || die "image volumes need PostgreSQL 18 or later"
use_postgres
scripts/build/package.sh >/dev/null
use_postgres_from "$SOURCE" "$MAJOR" -bare
SNOWFLAKE_IMAGE=$PWD/target/package/$MAJOR/image run_tests image_volume
