//! Queries that JIT compiles give what they give without it. The other tests leave JIT as PostgreSQL
//! sets it, so that only their costliest queries are compiled.

use harness::Server;

const ALWAYS: &str =
    "SET jit_above_cost = 0; SET jit_inline_above_cost = 0; SET jit_optimize_above_cost = 0";

const READ: &str = "
    SELECT id, snowflake_time(id), snowflake_decode(id), snowflake_from_text(snowflake_to_text(id)),
           snowflake_min(snowflake_time(id, 'twitter'))
    FROM orders WHERE snowflake_time(id) > '2020-01-01' AND snowflake_during(id, '[2020-01-01,)')
    ORDER BY snowflake_time(id), id";

#[test]
fn compiled_queries_generate_and_read_in_both_editions() {
    for server in [Server::new(), Server::portable(None)] {
        let (mut compiled, mut plain) = (server.connect(), server.connect());
        compiled.holds("pg_jit_available()");
        compiled.run(ALWAYS);
        plain.run("SET jit = off");
        compiled.run(
            "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next(), place integer);
             INSERT INTO orders (place) SELECT generate_series(1, 300)",
        );
        plain.holds("array_agg(place ORDER BY id) = array_agg(place ORDER BY place) FROM orders");
        assert!(compiled.text(&format!("EXPLAIN {READ}")).contains("JIT:"));
        let rows = plain.text(READ);
        assert_eq!(rows.lines().count(), 300);
        compiled.gives(READ, &rows);
        let error = plain.attempt("SELECT snowflake_time(-id) FROM orders");
        assert!(error.is_err());
        assert_eq!(compiled.attempt("SELECT snowflake_time(-id) FROM orders"), error);
    }
}
