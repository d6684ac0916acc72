//! Converting the keys of Citus tables.

use crate::cluster::Cluster;
use harness::Session;

const CONVERT: &str = "SELECT snowflake_convert('t', 'id')";

#[track_caller]
fn assert_takes_snowflakes(db: &mut Session) {
    // The cluster comes with the manual's table of orders.
    db.gives("SELECT object FROM snowflake_convert_check('t', 'id')", "public.orders.customer_id");
    assert!(db.number("INSERT INTO t (tenant) VALUES (1) RETURNING id") > i64::from(i32::MAX));
    db.run("DROP TABLE t CASCADE");
}

#[test]
fn what_citus_cannot_change_is_an_obstacle_with_a_way_round() {
    let cluster = Cluster::hand_set();
    let mut db = cluster.connect();
    let by_tenant = "SELECT create_distributed_table('t', 'tenant')";
    let by_id = "SELECT create_distributed_table('t', 'id')";
    let copied = "SELECT create_reference_table('t')";
    let release = "SET LOCAL citus.multi_shard_modify_mode = sequential; \
        ALTER TABLE public.t ALTER COLUMN id DROP DEFAULT; DROP SEQUENCE public.t_id_seq";
    let undistribute = "undistribute_table('public.t')";
    let like = "(LIKE public.t INCLUDING ALL EXCLUDING IDENTITY)";
    for (column, distribute, problem, way_round) in [
        ("serial", by_tenant, "a serial column", release),
        ("serial", copied, "a serial column", release),
        ("bigint GENERATED ALWAYS AS IDENTITY", by_tenant, "an identity column", like),
        ("bigserial", by_id, "the distribution column", undistribute),
    ] {
        db.run(&format!("CREATE TABLE t (id {column}, tenant int); {distribute}"));
        db.refuses("SELECT snowflake_convert('t', 'id', true)", "55000", &[problem, way_round]);
        cluster.coordinator.psql(&if way_round == release {
            format!("CREATE VIEW v AS TABLE t; BEGIN; {release}; {CONVERT}; COMMIT;")
        } else if way_round == like {
            format!(
                "CREATE TABLE copy {like}; INSERT INTO copy TABLE t; DROP TABLE t;
                 ALTER TABLE copy RENAME TO t; {CONVERT}; {distribute};"
            )
        } else {
            format!("SELECT {undistribute}; {CONVERT}; {distribute};")
        });
        assert_takes_snowflakes(&mut db);
    }
}

#[test]
fn the_rest_converts_with_its_views_and_referrers() {
    let cluster = Cluster::hand_set();
    let mut db = cluster.connect();
    db.run(
        "CREATE TABLE t (id bigserial, tenant int); SELECT create_distributed_table('t', 'tenant')",
    );
    db.run(CONVERT);
    assert_takes_snowflakes(&mut db);

    for column in ["int", "bigserial"] {
        db.run(&format!("CREATE TABLE t (id {column} PRIMARY KEY, tenant int); SELECT create_reference_table('t')"));
        db.run("CREATE TABLE c (t int REFERENCES t, tenant int, CHECK (t + tenant > 0))");
        db.run("SELECT create_distributed_table('c', 'tenant'); CREATE VIEW v AS TABLE c");
        db.run("CREATE VIEW broken AS SELECT repeat('x', t) FROM v");
        db.refuses(CONVERT, "55000", &["view public.broken does not work on bigint"]);
        db.run("DROP VIEW broken");
        db.run(CONVERT);
        assert!(db.notices().contains("Run ANALYZE public.c after the commit"));
        db.run("INSERT INTO t DEFAULT VALUES; INSERT INTO c SELECT id, 1 FROM t; ANALYZE c");
        cluster.workers[0].connect().holds("min(t) > 2147483647 FROM v");
        db.run("DROP TABLE c CASCADE");
        assert_takes_snowflakes(&mut db);
    }
}
