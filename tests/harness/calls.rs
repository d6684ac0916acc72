//! A call of every function that the extension has, whichever those are.

use crate::Session;

/// Every argument is cast, so that each call reaches the function that it was written for.
const CALLS: &str = "
    WITH samples (type, value) AS (VALUES
        ('bigint'::regtype, '1541815603606036480'), ('integer', '1'), ('smallint', '1'),
        ('boolean', 'false'), ('text', 'twitter'), ('name', 'id'), ('interval', '1 day'),
        ('timestamptz', '2030-01-01'), ('tstzrange', '[2020-01-01,2030-01-01)'),
        ('regclass', 'sample.orders'), ('regrole', 'postgres'), ('regnamespace', 'sample'))
    SELECT format(CASE prokind WHEN 'p' THEN 'CALL %s.%I(%s)' ELSE 'SELECT * FROM %s.%I(%s)' END,
                  pronamespace::regnamespace, proname,
                  (SELECT string_agg(format('%L::%s.%I', coalesce(by_name, value), typnamespace::regnamespace, typname),
                                     ', ' ORDER BY position)
                   FROM unnest(proargtypes::oid[]::regtype[]) WITH ORDINALITY arguments (type, position)
                   JOIN pg_type ON pg_type.oid = type LEFT JOIN samples USING (type),
                   LATERAL (SELECT CASE proargnames[position] WHEN 'format' THEN 'base62'
                                                             WHEN 'stop' THEN '2030-01-03' END) _ (by_name)))
    FROM pg_proc JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = pg_proc.oid AND deptype = 'e'
    WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_snowflake')
      AND prorettype <> ALL ('{internal,trigger,event_trigger}'::regtype[])
    ORDER BY 1";

/// It names no type, function or operator by the search_path, which may be full of traps.
const SAMPLE_TABLES: &str = "
    DROP SCHEMA IF EXISTS sample CASCADE; CREATE SCHEMA sample;
    CREATE TABLE sample.orders (id serial PRIMARY KEY CHECK (id OPERATOR(pg_catalog.>) 0));
    CREATE TABLE sample.lines (orders integer REFERENCES sample.orders);
    CREATE TABLE sample.events (id bigserial PRIMARY KEY) PARTITION BY RANGE (id);
    CREATE TABLE sample.early PARTITION OF sample.events FOR VALUES FROM (0) TO (1000);
    CREATE TABLE sample.rest PARTITION OF sample.events DEFAULT;
    INSERT INTO sample.orders DEFAULT VALUES; INSERT INTO sample.events DEFAULT VALUES";

impl Session {
    /// Statements for each function that SQL can call. A type without a sample is passed as NULL,
    /// and a function may well refuse its samples. This creates the tables that they name.
    pub fn sample_calls(&mut self) -> Vec<String> {
        self.run(SAMPLE_TABLES);
        let calls = self.text(CALLS);
        let on_both_tables =
            |call: &str| [call.into(), call.replace("sample.orders", "sample.events")];
        let mut calls: Vec<String> = calls.lines().flat_map(on_both_tables).collect();
        calls.dedup();
        calls
    }

    /// Runs one of [`Session::sample_calls`], and undoes what it did to the tables.
    pub fn attempt_sample(&mut self, call: &str) -> Result<String, String> {
        // A procedure may commit, which it can't in a transaction block.
        let (begin, undo) =
            if call.starts_with("CALL") { ("", SAMPLE_TABLES) } else { ("BEGIN", "ROLLBACK") };
        self.run(begin);
        let outcome = self.attempt(call);
        self.run(undo);
        outcome
    }
}
