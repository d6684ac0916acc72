//! With pglogical. Not every version has a package of it, so `make test-cron` runs this.

use harness::Server;

const PLAN: &str = "SELECT * FROM snowflake_convert_plan('orders', 'id')";

#[test]
fn a_replicated_table_is_refused_at_both_ends_and_converts_as_the_hint_says() {
    let server = Server::with(
        "wal_level = logical\nshared_preload_libraries = pglogical\nmax_worker_processes = 20",
    );
    // Only the later minor versions have this setting.
    server.psql(
        "SELECT format('ALTER SYSTEM SET %I = pglogical_output', name) FROM pg_settings
         WHERE name = 'output_plugin_libraries' \\gexec",
    );
    server.reload("");
    let conninfo = |name| format!("{} dbname={name}", server.conninfo());
    let [mut provider, mut subscriber] = ["provider", "subscriber"].map(|name| {
        let mut db = server.add_database(name);
        db.run("CREATE EXTENSION pglogical; CREATE TABLE orders (id serial PRIMARY KEY)");
        db.run(&format!("SELECT pglogical.create_node('{name}', '{}')", conninfo(name)));
        db
    });
    provider.run(PLAN);
    provider.run("SELECT pglogical.replication_set_add_table('default', 'orders')");
    subscriber
        .run(&format!("SELECT pglogical.create_subscription('shop', '{}')", conninfo("provider")));
    subscriber.wait_until("status = 'replicating' FROM pglogical.show_subscription_status()");

    let prepare = "CALL snowflake_internal.convert_step('orders', 'id', 'prepare')";
    provider.refuses(prepare, "55000", &["table public.orders", "replicate_ddl_command"]);
    subscriber.refuses(PLAN, "55000", &["pglogical subscription shop", "replicate_ddl_command"]);

    provider.run(
        "CREATE ROLE app; GRANT CREATE ON SCHEMA public TO app; ALTER TABLE orders OWNER TO app; SET ROLE app",
    );
    let error = provider.refuses(PLAN, "55000", &["cannot see whether"]);
    let grants = &error[error.find("GRANT").unwrap()..=error.rfind(';').unwrap()];
    provider.run(&format!("RESET ROLE; {grants} SET ROLE app"));
    provider.refuses(PLAN, "55000", &["is replicated by pglogical"]);

    provider.run("RESET ROLE; INSERT INTO orders DEFAULT VALUES");
    provider.run("SELECT pglogical.replicate_ddl_command($$SELECT public.snowflake_convert('public.orders', 'id')$$)");
    let id = provider.text("INSERT INTO orders DEFAULT VALUES RETURNING id");
    subscriber.wait_until(&format!("array_agg(id::bigint ORDER BY id) = '{{1,{id}}}' FROM orders"));
    subscriber.holds("max(id) > 2 ^ 53 FROM orders");
}
