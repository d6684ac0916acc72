//! Neither way of converting may lose anything, even to a fault that we don't know of.

use super::*;
use crate::NOT_READY;

const SCHEMA: &str = "
    CREATE TABLE orders (id serial, tenant int, CONSTRAINT pk_snowflake_id_0123456789 PRIMARY KEY (id));
    CREATE UNIQUE INDEX idx_on_snowflake_id_tenant_id_3f2a9c1b7d ON orders (id, tenant);
    CREATE INDEX spare ON orders (id); ALTER INDEX spare DEPENDS ON EXTENSION plpgsql;
    CREATE TABLE items (order_id int CONSTRAINT known REFERENCES orders CONSTRAINT a_snowflake_b_0123456789 CHECK (order_id > 0));
    ALTER TABLE items DISABLE TRIGGER ALL;
    CREATE VIEW recent AS SELECT id FROM orders; GRANT SELECT ON recent TO pg_monitor; COMMENT ON VIEW recent IS 'kept'";

/// Stands in for a fault of ours, by running a statement when the view has been recreated.
const FAULT: &str = "
    CREATE FUNCTION fault() RETURNS event_trigger LANGUAGE plpgsql AS $$
    DECLARE damage text := current_setting('test.damage');
    BEGIN
        IF damage <> '' AND EXISTS (SELECT FROM pg_event_trigger_ddl_commands() WHERE object_identity = 'public.recent') THEN
            PERFORM set_config('test.damage', '', true);
            EXECUTE damage;
        END IF;
    END $$;
    CREATE EVENT TRIGGER fault ON ddl_command_end WHEN TAG IN ('COMMENT') EXECUTE FUNCTION fault()";

#[test]
fn what_looks_like_scaffolding_or_is_easily_forgotten_is_kept() {
    let server = Server::new();
    server
        .add_database("wide")
        .run(&SCHEMA.replace("serial", "bigserial").replace("order_id int", "order_id bigint"));
    let mut db = server.connect();
    db.run(SCHEMA);
    run(&mut db, PLAN, "phase <> 'switch'");
    assert_same_schema(&server, "postgres", "wide");
    let mut in_place = server.add_database("in_place");
    in_place.run(&format!("{SCHEMA}; SELECT snowflake_convert('orders', 'id')"));
    for db in [&mut db, &mut in_place] {
        db.gives("SELECT string_agg(tgenabled::text, '') FROM pg_trigger WHERE tgrelid = 'items'::regclass", "DD");
        db.holds("count(*) = 1 FROM pg_depend WHERE deptype = 'x'");
    }
}

#[test]
fn a_conversion_that_would_lose_something_rolls_back() {
    let server = Server::new();
    let mut db = server.connect();
    db.run(&format!("{SCHEMA}; {FAULT}; SET test.damage = ''"));
    let swap = steps(&mut db, PLAN, "phase = 'swap'").remove(0);
    for conversion in ["SELECT snowflake_convert('orders', 'id')", &swap] {
        let before = dump(&server, "postgres");
        for (damage, loss) in [
            ("DROP INDEX spare", "index public.spare"),
            ("ALTER INDEX spare NO DEPENDS ON EXTENSION plpgsql", "DEPENDS ON extension plpgsql"),
            ("ALTER TABLE items DROP CONSTRAINT known", "known on public.items"),
            ("REVOKE ALL ON recent FROM pg_monitor", "SELECT for pg_monitor"),
        ] {
            db.run(&format!("SET test.damage = '{damage}'"));
            db.refuses(conversion, NOT_READY, &["would lose", loss]);
        }
        assert_eq!(dump(&server, "postgres"), before);
        run(&mut db, PLAN, BEFORE_SWAP);
    }
}
