#!/usr/bin/env bash
# Runs every test on every supported version, with pg_upgrade from the oldest.
source "$(dirname "$0")/common.sh"

for major in "${SUPPORTED_MAJORS[@]}"; do
    make --no-print-directory test test-upgrade test-portable PG="$major" UPGRADE_FROM="${SUPPORTED_MAJORS[0]}"
done
# No release ran on 19, so there is none to upgrade from.
make --no-print-directory test test-portable PG=19 UPGRADE_FROM="${SUPPORTED_MAJORS[0]}"
