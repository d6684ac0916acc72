-- Every kind of dependant, with every property that recreating it could lose.
CREATE ROLE keeper; CREATE ROLE reader; CREATE ROLE "Deputy"; CREATE ROLE outsider;
CREATE SCHEMA "Re ports" AUTHORIZATION keeper;
GRANT USAGE ON SCHEMA "Re ports" TO "Deputy";
CREATE TABLE t (id serial PRIMARY KEY, name text, born date);
CREATE TABLE child (t integer REFERENCES t, zone text) PARTITION BY LIST (zone);
CREATE TABLE child_a PARTITION OF child FOR VALUES IN ('a');
CREATE TABLE child_b PARTITION OF child DEFAULT;
CREATE TABLE other (note text);
GRANT SELECT ON t, child TO keeper;
INSERT INTO t (name) VALUES ('first');
CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';

CREATE VIEW named WITH (security_barrier, check_option = local) AS SELECT id, name FROM t WHERE name <> 'it''s; %s';
ALTER VIEW named ALTER COLUMN name SET DEFAULT 'nobody';
COMMENT ON VIEW named IS 'A view''s comment';
COMMENT ON COLUMN named.name IS 'A column';
GRANT SELECT (id), UPDATE (name) ON named TO reader;
GRANT SELECT ON named TO keeper, PUBLIC;
CREATE VIEW grouped WITH (security_invoker) AS SELECT t.id, t.name, count(*) FROM t JOIN child ON child.t = t.id GROUP BY t.id;
CREATE VIEW a_diamond AS SELECT named.name, named AS whole FROM named, grouped WHERE grouped.name = named.name;
CREATE VIEW "Re ports"."On top" AS SELECT name FROM named;
ALTER VIEW "Re ports"."On top" OWNER TO keeper;
REVOKE DELETE ON "Re ports"."On top" FROM keeper;
GRANT SELECT ON "Re ports"."On top" TO "Deputy" WITH GRANT OPTION;
SET ROLE "Deputy"; GRANT SELECT ON "Re ports"."On top" TO reader; RESET ROLE;
CREATE TRIGGER instead INSTEAD OF UPDATE ON a_diamond FOR EACH ROW EXECUTE FUNCTION pass();
CREATE RULE keep AS ON DELETE TO named DO INSTEAD NOTHING;

CREATE MATERIALIZED VIEW stored WITH (fillfactor = 70, toast.autovacuum_enabled = off) AS SELECT id, name FROM named;
ALTER MATERIALIZED VIEW stored OWNER TO keeper;
ALTER MATERIALIZED VIEW stored ALTER name SET STORAGE external, ALTER name SET STATISTICS 7, ALTER id SET (n_distinct = -1);
CREATE UNIQUE INDEX stored_id ON stored (id) WITH (fillfactor = 50);
CREATE INDEX stored_name ON stored (lower(name)) WHERE id > 0;
ALTER INDEX stored_name ALTER COLUMN 1 SET STATISTICS 9;
ALTER MATERIALIZED VIEW stored CLUSTER ON stored_id;
CREATE STATISTICS stored_pairs ON id, name FROM stored;
COMMENT ON STATISTICS stored_pairs IS 'Statistics';
COMMENT ON INDEX stored_id IS 'An index';
COMMENT ON MATERIALIZED VIEW stored IS 'Stored';
CREATE MATERIALIZED VIEW empty AS SELECT id FROM stored WITH NO DATA;

CREATE RULE log AS ON DELETE TO t WHERE old.id = 1 DO ALSO INSERT INTO other VALUES (old.name);
ALTER TABLE t ENABLE REPLICA RULE log;
COMMENT ON RULE log ON t IS 'A rule';
CREATE RULE upsert AS ON UPDATE TO other DO ALSO
    INSERT INTO t (name) VALUES (new.note) ON CONFLICT ON CONSTRAINT t_pkey DO NOTHING;
CREATE POLICY own ON child AS RESTRICTIVE FOR UPDATE TO reader, "Deputy" USING (t > 0) WITH CHECK (t <> 7);
COMMENT ON POLICY own ON child IS 'A policy';
CREATE POLICY through_view ON other USING (note IN (SELECT name FROM named));
CREATE TRIGGER changed BEFORE UPDATE OF id ON t FOR EACH ROW WHEN (old.id <> new.id) EXECUTE FUNCTION pass('x');
ALTER TABLE t ENABLE ALWAYS TRIGGER changed;
CREATE CONSTRAINT TRIGGER late AFTER UPDATE OF id ON t DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION pass();
COMMENT ON CONSTRAINT late ON t IS 'A constraint';
CREATE TRIGGER cloned AFTER UPDATE OF t ON child FOR EACH ROW EXECUTE FUNCTION pass();
ALTER TABLE child_b DISABLE TRIGGER cloned;
COMMENT ON TRIGGER cloned ON child IS 'A trigger';

-- These must not reach the recreated views.
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO outsider;

-- PostgreSQL rebuilds these itself, and forgets some of this.
CREATE INDEX b_own ON child_b (t, lower(zone)) WITH (fillfactor = 30);
CREATE INDEX child_a_t_idx1 ON child_a (t);
CREATE INDEX child_a_t_idx ON child_a (t) WHERE t > 0;
CREATE INDEX by_zone ON child (t, lower(zone)) WITH (deduplicate_items = off);
CREATE INDEX plain ON child (t);
CREATE INDEX positive ON child (t) WHERE t > 0;
ALTER TABLE child ALTER t SET NOT NULL, ALTER zone SET NOT NULL, ADD UNIQUE (t, zone);
ALTER TABLE child_a REPLICA IDENTITY USING INDEX child_a_t_zone_key;
ALTER TABLE child_b CLUSTER ON b_own;
ALTER INDEX b_own ALTER COLUMN 2 SET STATISTICS 5;
COMMENT ON INDEX by_zone IS 'The parent''s';
COMMENT ON INDEX b_own IS 'The partition''s';
COMMENT ON CONSTRAINT child_a_t_zone_key ON child_a IS 'Its constraint';
CREATE INDEX by_next ON t ((id + 1));
ALTER INDEX by_next ALTER COLUMN 1 SET STATISTICS 8;
CREATE STATISTICS t_pairs ON id, name FROM t;
ALTER STATISTICS t_pairs SET STATISTICS 3;
