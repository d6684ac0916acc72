#!/usr/bin/env bash
# Runs tests/clients on a throwaway server with PgBouncer beside it. ONLY picks tests, as pytest's -k does.
source "$(dirname "$0")/../common.sh"
source scripts/test/examples.sh

use_postgres
install_extension
need_example_tools
need_packages "ruby, ruby-activerecord, ruby-pg"
pgbouncer=$WORK/pgbouncer/usr/sbin/pgbouncer
[[ -x $pgbouncer ]] || unpack_packages "$WORK/pgbouncer" pgbouncer

start_throwaway_server
export PATH=$BINDIR:$PATH PGBOUNCER_PORT=6432 npm_config_update_notifier=false
psql --no-psqlrc --quiet --output /dev/null --command "LOAD 'pg_snowflake'" \
    --command "ALTER SYSTEM SET pg_snowflake.worker_id = 1" --command "SELECT pg_reload_conf()"

cat >"$SERVER/pgbouncer.ini" <<INI
[databases]
* = host=$SERVER port=$PGPORT user=postgres
[pgbouncer]
unix_socket_dir = $SERVER
listen_port = $PGBOUNCER_PORT
auth_type = any
pool_mode = transaction
logfile = $SERVER/pgbouncer.log
pidfile = $SERVER/pgbouncer.pid
INI
as_server_user "$pgbouncer" --daemon --quiet "$SERVER/pgbouncer.ini"
trap 'kill "$(cat "$SERVER/pgbouncer.pid")" || true; stop_throwaway_server' EXIT
timeout 30 sh -c "until [ -S '$SERVER/.s.PGSQL.$PGBOUNCER_PORT' ]; do sleep 0.1; done"

"$VENV/bin/pytest" --quiet --tb=short -k "${ONLY:-}" tests/clients
