#!/usr/bin/env bash
# Runs the examples against a throwaway server (directly, through PgBouncer, and with js53), the migrations, and
# the other recipes for clients.
source "$(dirname "$0")/../common.sh"
source scripts/test/examples.sh
source scripts/test/recipes.sh
source scripts/test/client-recipes.sh
source scripts/test/migration-recipes.sh

use_postgres
install_extension
need_example_tools
need_packages "ruby, ruby-activerecord, ruby-pg"
pgbouncer=$WORK/pgbouncer/usr/sbin/pgbouncer
[[ -x $pgbouncer ]] || unpack_packages "$WORK/pgbouncer" pgbouncer

start_throwaway_server
sql() { value "$1" >/dev/null; }
sql "$CREATE_EXTENSION; ALTER SYSTEM SET pg_snowflake.worker_id = 1; SELECT pg_reload_conf()"
sql "CREATE EXTENSION pg_snowflake_registry; SELECT snowflake_registry.add_nodes('twitter', '[1,1]', '[0,4]')"

run_examples() {
    "$VENV/bin/python" examples/django_shop/main.py
    "$VENV/bin/python" examples/sqlalchemy_shop.py
    "$VENV/bin/python" examples/leasing_app.py
    node examples/node/main.js
}

say "directly"
run_examples

say "Drizzle"
(use_new_database drizzle_shop && node examples/node/drizzle/main.js)

say "the manual's recipes for decoding, SQLAlchemy and Rails"
run_decoding_recipe
run_sqlalchemy_recipe
run_rails_key_recipe

say "TypeORM, migra and pgcopydb"
check_typeorm
check_migra
check_pgcopydb

say "the migrations for Django and Rails"
run_django_recipe
run_rails_recipe

say "through PgBouncer in transaction mode"
cat >"$SERVER/pgbouncer.ini" <<INI
[databases]
postgres = host=$SERVER port=$PGPORT user=postgres
[pgbouncer]
unix_socket_dir = $SERVER
listen_port = 6432
auth_type = any
pool_mode = transaction
logfile = $SERVER/pgbouncer.log
pidfile = $SERVER/pgbouncer.pid
INI
as_server_user "$pgbouncer" --daemon --quiet "$SERVER/pgbouncer.ini"
trap 'kill "$(cat "$SERVER/pgbouncer.pid")" || true; stop_throwaway_server' EXIT
timeout 30 sh -c "until [ -S '$SERVER/.s.PGSQL.6432' ]; do sleep 0.1; done"
PGPORT=6432 run_examples

say "with the js53 layout"
sql "DROP TABLE node_orders; SET client_min_messages = error; SELECT ids.snowflake_reset(true);
     ALTER SYSTEM SET pg_snowflake.layout = js53"
as_server_user "$BINDIR/pg_ctl" restart --silent -D "$SERVER/data" -l "$SERVER/log"
node examples/node/main.js | grep '1000 exact as JSON numbers'
