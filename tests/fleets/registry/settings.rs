//! The registry answers alike whatever the caller's settings, encoding and locale.

use super::{MINUTE_MS, minute_from_now};
use harness::Server;

#[test]
fn it_is_installed_and_used_alike_under_any_settings_encoding_and_locale() {
    let registry = Server::registry();
    for (name, options) in [
        ("turkish", "LOCALE_PROVIDER icu ICU_LOCALE 'tr'"),
        ("bytes", "ENCODING 'SQL_ASCII'"),
        ("latin", "ENCODING 'LATIN1'"),
    ] {
        registry.connect().run(&format!("CREATE DATABASE {name} TEMPLATE template0 {options}"));
        let mut db = registry.connect_with(&format!("dbname={name}"));
        db.take_odd_settings();
        db.run(
            "SET TimeZone = 'Pacific/Chatham'; SET default_transaction_isolation = serializable; SET search_path = ''",
        );
        db.run("CREATE EXTENSION pg_snowflake_registry");
        let add = |layout| format!("SELECT snowflake_registry.add_nodes('{layout}', '(,)', '(,)')");
        db.gives(&add("DISCORD TIME = 48 DATACENTER = 1 WORKER = 2 SEQUENCE = 12"), "8");
        db.gives(&add("discord time=48 datacenter=1 worker=2 sequence=12"), "0");
        db.gives("SELECT snowflake_registry.remove_nodes('[1,1]', '(,)')", "4");

        let request = minute_from_now(&mut db);
        let held = request.send(&mut db);
        assert_eq!((held.node.0, held.until - held.from), (0, MINUTE_MS));
        assert_eq!(request.extending(held).send(&mut db).from, held.until + 1);
        db.gives("SELECT snowflake_registry.withhold_nodes('1 day')", "4");
        db.gives("SELECT count(*) FROM snowflake_registry.nodes WHERE state = 'withheld'", "4");
        assert_eq!(db.notices(), "");
    }
}
