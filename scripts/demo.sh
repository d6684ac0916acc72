#!/usr/bin/env bash
# Runs the README's quick start on a throwaway server.
source "$(dirname "$0")/common.sh"

use_postgres
install_extension
start_throwaway_server
run_quick_start
