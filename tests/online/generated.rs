//! On generated schemas, converting online and in place end alike, whatever the caller's settings.

use super::*;

/// SNOWFLAKE_SCHEMAS=100..200 chooses other seeds.
fn seeds() -> std::ops::Range<u64> {
    let chosen = std::env::var("SNOWFLAKE_SCHEMAS").unwrap_or("0..5".into());
    let (first, end) = chosen.split_once("..").expect("SNOWFLAKE_SCHEMAS is not a range");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn online_and_in_place_give_the_same_dump() {
    let server = Server::with("allow_in_place_tablespaces = on");
    let mut admin = server.connect();
    admin.run("CREATE ROLE clerk");
    admin.run("CREATE TABLESPACE fast LOCATION ''");
    for seed in seeds() {
        let (statements, tables) = schemas::generate(seed);
        let mut online = server.add_database("online");
        statements.iter().for_each(|statement| online.run(statement));
        let rows = |db: &mut Session| -> Vec<_> {
            let of = |(table, column): &(String, String)| {
                checksum(db, &format!("{column}, note"), table)
            };
            tables.iter().map(of).collect()
        };
        let before = rows(&mut online);
        drop(online);
        admin.run("CREATE DATABASE in_place TEMPLATE online");
        // Shown only if the test fails.
        println!("seed {seed}:\n{};", statements.join(";\n"));

        let [mut online, mut in_place] =
            ["online", "in_place"].map(|name| server.connect_with(&format!("dbname={name}")));
        if seed % 2 == 0 { &mut online } else { &mut in_place }.take_odd_settings();
        in_place.run("SELECT snowflake_convert('orders', 'id')");
        run(&mut online, PLAN, "true");
        assert_same_schema(&server, "online", "in_place");
        assert_eq!(rows(&mut online), before);
        assert!(steps(&mut online, PLAN, "true").is_empty());
        admin.run("DROP DATABASE online (FORCE)");
        admin.run("DROP DATABASE in_place (FORCE)");
    }
}
