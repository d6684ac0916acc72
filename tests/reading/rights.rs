//! A grant on one function that reads IDs is enough to use it.

use crate::DENIED;
use harness::{Installation, Server};

/// Each function, and a call of it on the table `t`.
const CALLS: [(&str, &str); 8] = [
    ("time(bigint#)", "time(id#) > now() - interval '1 day'"),
    ("decode(bigint#)", "decode(id#) IS NOT NULL"),
    ("during(bigint, tstzrange#)", "during(id, '[2020-01-01,)'#)"),
    ("min(timestamptz#)", "min('2020-01-01'#) < id"),
    ("max(timestamptz#)", "max('2020-01-01'#) < id"),
    ("compose(timestamptz, int, int, int#)", "compose('2020-01-01', 0, 0, 0#) < id"),
    ("to_text(bigint, text)", "to_text(id) <> ''"),
    ("from_text(text, text)", "from_text(' z') < id"),
];

#[test]
fn where_default_privileges_withhold_functions_one_grant_is_enough() {
    let mut server = Server::initialized(Installation::under_test());
    server.start();
    server.connect().run(
        "CREATE ROLE installer; CREATE ROLE reader;
         ALTER DEFAULT PRIVILEGES FOR ROLE postgres, installer REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC",
    );
    server.stop("fast");
    let server = server.ready("");
    let mut db = server.connect();
    db.run("CREATE TABLE t (id bigint PRIMARY KEY); GRANT SELECT ON t TO reader");
    db.run("INSERT INTO t VALUES (snowflake_next())");

    let mut calls = vec![
        ("layout_info()".to_owned(), "layout_info() IS NOT NULL".to_owned()),
        ("layout_info(text)".into(), "layout_info('tick=1 sec 30/5/5') IS NOT NULL".into()),
        ("time(bigint)".into(), "time(id) = (SELECT max(snowflake_time(id)) FROM t)".into()),
    ];
    for (types, values) in [("", ""), (", text", ", 'epoch=1288834974657'")] {
        calls.extend(CALLS.map(|(it, call)| (it.replace('#', types), call.replace('#', values))));
    }
    for (function, call) in calls {
        let query = format!("SET LOCAL ROLE reader; SELECT count(*) FROM t WHERE snowflake_{call}");
        db.refuses(&query, DENIED, &["function snowflake_"]);
        db.run(&format!("GRANT EXECUTE ON FUNCTION snowflake_{function} TO reader"));
        db.gives(&query, "1");
        db.run(&format!("REVOKE EXECUTE ON FUNCTION snowflake_{function} FROM reader"));
    }
}
