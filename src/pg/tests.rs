//! Tests that `cargo pgrx test` runs inside a backend. Those that need more are in tests/.

#[pgrx::pg_schema]
mod tests {
    use pgrx::prelude::*;

    fn holds(condition: &str) -> bool {
        Spi::get_one(&format!("SELECT {condition}")).unwrap().unwrap()
    }

    #[pg_test]
    fn the_default_fills_a_table() {
        Spi::run(
            "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next(), n int);
             INSERT INTO orders (n) SELECT generate_series(1, 10000)",
        )
        .unwrap();
        assert!(holds("array_agg(n ORDER BY id) = array_agg(n ORDER BY n) FROM orders"));
        assert!(holds("max(id) = snowflake_current() FROM orders"));
        assert!(holds(
            "bool_and((datacenter_id, worker_id) = (2, 7)) FROM orders, snowflake_decode(id)"
        ));
    }

    #[pg_test]
    fn one_call_site_follows_a_changing_layout() {
        assert!(holds(
            "count(DISTINCT snowflake_time(0, layout)) = 3
             FROM unnest('{twitter,discord,discord,js53,twitter}'::text[]) layout"
        ));
    }

    #[pg_test(error = "snowflake ID -1 is negative")]
    fn a_negative_id_is_refused_after_a_valid_one() {
        holds("count(snowflake_time(id)) = 2 FROM unnest('{1,-1}'::bigint[]) id");
    }
}

#[cfg(test)]
pub mod framework {
    use std::sync::Once;

    /// PostgreSQL refuses to run as root, so root's server runs as someone else.
    pub fn setup(_options: Vec<&str>) {
        static ONCE: Once = Once::new();
        // SAFETY: the other tests that read the environment are waiting for this call.
        ONCE.call_once(|| unsafe {
            if libc::geteuid() == 0 && std::env::var_os("CARGO_PGRX_TEST_RUNAS").is_none() {
                std::env::set_var("CARGO_PGRX_TEST_RUNAS", "nobody");
                std::env::set_var("CARGO_PGRX_TEST_PGDATA", "/tmp/pg_snowflake-pgrx");
            }
        });
    }

    pub fn postgresql_conf_options() -> Vec<&'static str> {
        vec!["pg_snowflake.datacenter_id = 2", "pg_snowflake.worker_id = 7"]
    }
}
