//! "A new application", from top to bottom, in both editions and both layouts that it offers.

use harness::{Installation, Server, Session, documented, portable_script};

const PAGE: &str = "docs/guides/new-application.md";
const NODE: &str =
    "SELECT (datacenter_id, worker_id) FROM ids.snowflake_decode(ids.snowflake_next())";

/// With no `search_path`, and with the application's database `shop`.
fn prepared_server(is_portable: bool, layout: &str) -> Server {
    let [configure, prepare, _] = documented(PAGE, "The first migration", "sql");
    let mut server = Server::initialized(Installation::under_test());
    server.start();
    if is_portable {
        server.psql("CREATE ROLE app LOGIN CREATEDB; CREATE DATABASE shop OWNER app");
        let migration = portable_script("ids") + &configure.replace("twitter", layout);
        assert!(app(&server, "shop").attempt(&migration).is_ok());
    } else {
        server.psql(&prepare.replace("twitter", layout));
    }
    server
}

fn app(server: &Server, database: &str) -> Session {
    server.connect_with(&format!("user=app dbname={database}"))
}

fn check_test_databases(server: &Server, is_portable: bool, layout: &str) {
    if is_portable {
        let load_schema = "createdb test && pg_dump -s shop | psql -Xq -vON_ERROR_STOP=1 test";
        server.run("env", &["PGUSER=app", "sh", "-ec", load_schema]);
    } else {
        let [prepare_template] = documented(PAGE, "Tests and CI", "sh");
        server.run("sh", &["-ec", &format!("{prepare_template} createdb -U app test")]);
    }
    app(server, "test").holds(&format!(
        "now() - ids.snowflake_time(ids.snowflake_next(), '{layout}') BETWEEN '-1 min' AND '1 min'"
    ));
}

fn check_branch(server: &Server) {
    let [decode] = documented(PAGE, "Preview branches and failovers", "sql");
    let mut source = app(server, "shop");
    let (node, decoded) = (source.text(NODE), source.text(&decode));
    let mut branch = server.base_backup();
    branch.start();
    let mut copy = app(&branch, "shop");
    copy.gives(&decode, &decoded);
    assert_ne!(copy.text(NODE), node);
    copy.holds("ids.snowflake_next() > max(id) FROM orders");
}

fn check_pages(db: &mut Session, first_id: &str) {
    let [json] = documented(PAGE, "IDs in JSON", "sql");
    db.gives(&json, &format!(r#"{{"id": "{first_id}", "item": "tea"}}"#));

    let [page, last_hour] = documented(PAGE, "Cursor pagination", "sql");
    db.run("INSERT INTO orders (item) SELECT generate_series(1, 44)");
    let newest_first = db.text("SELECT * FROM orders ORDER BY id DESC");
    let mut rows = vec![newest_first.lines().next().unwrap().to_string()];
    for _ in 0..3 {
        let cursor = rows.last().unwrap().split('|').next().unwrap();
        rows.extend(
            db.text(&page.replace("$1", cursor)).lines().map(String::from).collect::<Vec<_>>(),
        );
    }
    assert_eq!(rows.join("\n"), newest_first);
    assert_eq!(db.text(&last_hour).lines().count(), 45);
}

fn check_tenants(db: &mut Session) {
    let [create, as_tenant_7] = documented(PAGE, "A key with a tenant", "sql");
    db.run(&create);
    db.gives(&as_tenant_7, "7\nhello");
    db.gives(&as_tenant_7.replace('7', "8").replace("hello", "other"), "8\nother");
    db.gives("SELECT * FROM notes", "");
}

fn check_outbox(db: &mut Session) {
    let [create, consume] = documented(PAGE, "An outbox", "sql");
    db.run(&create);
    let id = db.text("SELECT id FROM outbox");
    db.gives(&consume.replace("$1", "0"), &format!("{id}|coffee"));
    db.gives(&consume.replace("$1", &id), "");
}

fn check_retention(db: &mut Session) {
    let [create, maintain] = documented(PAGE, "A table with retention", "sql");
    db.run(&create);
    assert_eq!(db.text(&maintain).matches("created|public.events_p").count(), 8);
    db.run(
        "INSERT INTO events (body) VALUES ('new');
         SELECT ids.snowflake_create_partitions('events', now() - interval '40 days', now(), '1 day');
         INSERT INTO events VALUES (ids.snowflake_min(now() - interval '35 days'), 'old')",
    );
    db.run(&maintain);
    db.gives("SELECT body FROM events", "new");
}

#[test]
fn every_step_works() {
    let [_, _, first_order] = documented(PAGE, "The first migration", "sql");
    for is_portable in [false, true] {
        for layout in ["twitter", "js53"] {
            println!("portable: {is_portable}, layout: {layout}");
            let server = prepared_server(is_portable, layout);
            let mut db = app(&server, "shop");
            let order = db.text(&first_order);
            let (id, _) = order.split_once('|').unwrap();
            assert_eq!(id.parse::<i64>().unwrap() < 1 << 53, layout == "js53");

            check_test_databases(&server, is_portable, layout);
            check_branch(&server);
            check_pages(&mut db, id);
            check_tenants(&mut db);
            check_outbox(&mut db);
            check_retention(&mut db);
            server.connect_with("dbname=shop").gives("SELECT * FROM ids.snowflake_check()", "");
        }
    }
}
