//! Tests that `cargo pgrx test` runs inside a backend. Those that need more are in tests/.

#[pgrx::pg_schema]
mod tests {
    use pgrx::prelude::*;

    #[track_caller]
    fn holds(condition: &str) {
        assert_eq!(Spi::get_one(&format!("SELECT {condition}")), Ok(Some(true)), "{condition}");
    }

    #[pg_test]
    fn ids_rise_and_have_the_node_of_the_two_settings() {
        for source in [
            "snowflake_next() FROM generate_series(1, 5000)",
            "snowflake_nextval() FROM generate_series(1, 5000)",
            "snowflake_next_batch(5000)",
        ] {
            holds(&format!(
                "count(*) = 5000 AND array_agg(id) = array_agg(DISTINCT id ORDER BY id)
                 AND max(id) = snowflake_current() AND bool_and((datacenter_id, worker_id) = (2, 7))
                 FROM (SELECT {source}) ids (id), snowflake_decode(id)"
            ));
        }
        holds("(datacenter_id, worker_id) = (2, 7) FROM snowflake_status");
        holds("count(*) = 0 FROM snowflake_check()");
        holds("allocated_size < 4096 FROM pg_shmem_allocations WHERE name = 'pg_snowflake'");
    }

    #[pg_test]
    fn only_nextval_sets_lastval() {
        holds("snowflake_nextval() = lastval() AND snowflake_next() > lastval()");
    }

    #[pg_test]
    fn ids_go_on_above_an_advance() {
        holds(
            "snowflake_next() > id FROM snowflake_max(clock_timestamp() + '500ms') id, snowflake_advance(id)",
        );
    }

    #[pg_test]
    fn an_id_is_read_in_the_layout_in_use_or_in_the_given_one() {
        for (layout, at) in
            [("", "2010-11-04 01:42:54.658Z"), (", 'epoch=0'", "1970-01-01 00:00:00.001Z")]
        {
            let (id, fields) =
                (1 << 22 | 2 << 17 | 7 << 12 | 5, format!("'{at}'::timestamptz, 2, 7, 5"));
            holds(&format!(
                "snowflake_decode({id}{layout}) = ROW({fields}) AND snowflake_time({id}{layout}) = '{at}'
                 AND snowflake_compose({fields}{layout}) = {id}
                 AND (snowflake_min('{at}'{layout}), snowflake_max('{at}'{layout})) = (1 << 22, (2 << 22) - 1)
                 AND snowflake_during({id}, '[{at},)'{layout}) AND NOT snowflake_during({id}, '(,{at})'{layout})"
            ));
        }
        holds("snowflake_layout_info() = snowflake_layout_info('41/5/5/12')");
        holds("snowflake_to_text(61) = '0000000000z' AND snowflake_from_text('1X', 'base32') = 61");
    }

    #[pg_test]
    fn one_call_site_follows_a_changing_layout() {
        holds(
            "count(DISTINCT snowflake_time(0, layout)) = 3
             FROM unnest('{twitter,discord,discord,js53,twitter}'::text[]) layout",
        );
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
