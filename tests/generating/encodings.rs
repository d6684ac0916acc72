//! The library in databases whose text and names are not UTF-8.

use harness::{Server, eventually};

/// Runs a script in which each `?` is two bytes that are text in these encodings, but not in UTF-8.
/// Gives the rows and the messages, which must be ASCII.
fn psql(server: &Server, script: &str) -> String {
    let pieces: Vec<_> = script.split('?').map(str::as_bytes).collect();
    server.write("script.sql", pieces.join(&b"\xe9\xe9"[..]));
    let output = server.run("sh", &["-c", "psql -XAtq -fscript.sql 2>&1"]);
    assert!(output.is_ascii(), "{script}\n{output}");
    output
}

#[test]
fn foreign_bytes_in_names_are_no_trouble_and_in_arguments_are_refused() {
    let server = Server::new();
    // Its encoding lets any bytes into the names that all databases share.
    server.connect().run("CREATE DATABASE bytes ENCODING SQL_ASCII TEMPLATE template0");
    psql(&server, "\\connect bytes\nCREATE ROLE role? LOGIN SUPERUSER");
    for encoding in ["sql_ascii", "latin1", "euc_jp"] {
        let create = format!("CREATE DATABASE {encoding}? ENCODING {encoding} TEMPLATE template0");
        psql(&server, &format!("\\connect bytes\n{create}"));
        let run = |sql: &str| {
            let start = format!(
                "\\connect {encoding}? role?\n\\set VERBOSITY verbose\nSET search_path = ids?"
            );
            psql(&server, &format!("{start};\n{sql}"))
        };
        let rows = run("CREATE SCHEMA ids?; CREATE EXTENSION pg_snowflake SCHEMA ids?;
             CREATE TABLE t? (id? bigint PRIMARY KEY DEFAULT snowflake_next());
             INSERT INTO t? DEFAULT VALUES; INSERT INTO t? SELECT snowflake_next_batch(2);
             SELECT count(*), max(snowflake_time(id?)) > '2020-01-01', max(id?) = snowflake_current()
             FROM t? WHERE snowflake_time(id?) > '2020-01-01' AND (snowflake_decode(id?)).worker_id = 1
                       AND snowflake_from_text(snowflake_to_text(id?, 'base62'), 'base62') = id?;
             SELECT worker_id, layout = (snowflake_layout_info()).layout FROM snowflake_status;
             SELECT count(*) FROM snowflake_check()");
        assert_eq!(rows, "3|t|t\n1|t\n0", "{encoding}");

        let layouts = [
            "?",
            "twitter?",
            "? = 1",
            "epoch=2020-01-01?",
            "epoch=? time=4?",
            "tick=1?s",
            "twitter time=?",
        ];
        let layouts = layouts.map(|layout| format!("snowflake_layout_info('{layout}')"));
        let others = [
            "snowflake_time(1, '?')",
            "* FROM t? WHERE snowflake_time(id?, '?') > now()",
            "snowflake_to_text(1, '?')",
            "snowflake_from_text('?', 'base62')",
            "snowflake_from_text('000000000?', 'base62')",
            "snowflake_from_text('00000000000?', 'base32')",
        ];
        let calls: Vec<_> = layouts.iter().map(String::as_str).chain(others).collect();
        let errors = run(&calls.iter().map(|call| format!("SELECT {call};\n")).collect::<String>());
        assert_eq!(errors.matches("ERROR:  22").count(), calls.len(), "{encoding}\n{errors}");
    }
}

#[test]
fn foreign_bytes_in_a_setting_are_refused() {
    let server = Server::new();
    for name in ["worker_id", "layout", "max_drift", "on_clock_rollback"] {
        let refusal = psql(
            &server,
            &format!("LOAD 'pg_snowflake'; ALTER SYSTEM SET pg_snowflake.{name} = 'é'"),
        );
        assert!(refusal.contains("invalid value for parameter"), "{refusal}");
    }
    server.reload(r"pg_snowflake.layout = 'twitter\351'");
    let output = psql(&server, "SELECT snowflake_next(); SELECT * FROM snowflake_check()");
    assert_eq!(output.matches("invalid setting pg_snowflake.layout").count(), 2, "{output}");
}

#[test]
fn a_registry_is_reached_by_names_that_are_not_utf8() {
    let registry = Server::registry();
    registry.connect().run("CREATE DATABASE bytes ENCODING SQL_ASCII TEMPLATE template0");
    let settings = registry.lease_settings().replace("user=fleet", r"user=fleet\351\351");
    let server = Server::with(&settings);
    let output = psql(&server, "SELECT snowflake_next()");
    assert!(output.contains("no lease"), "{output}");

    psql(&registry, "\\connect bytes\nCREATE ROLE fleet? LOGIN IN ROLE fleet");
    eventually("a lease", || psql(&server, "SELECT snowflake_next() > 0") == "t");
}
