#!/usr/bin/env bash
# Runs every test on every supported version, with pg_upgrade from the oldest.
source "$(dirname "$0")/common.sh"

for major in "${SUPPORTED_MAJORS[@]}"; do
    PG=$major UPGRADE_FROM=${SUPPORTED_MAJORS[0]} scripts/test.sh
done
