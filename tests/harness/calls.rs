//! A call of every function in the extension's own schema, whichever those are.

use crate::Session;

/// Every argument is cast, so that each call reaches the function that it was written for.
const CALLS: &str = "
    WITH samples (type, value) AS (VALUES
        ('bigint'::regtype, '1541815603606036480'), ('integer', '1'),
        ('boolean', 'false'), ('text', 'twitter'), ('name', 'id'), ('interval', '1 day'),
        ('timestamptz', '2030-01-01'), ('tstzrange', '[2020-01-01,2030-01-01)'),
        ('timestamp', '2030-01-01'), ('date', '2030-01-01'), ('oid', '1'), ('name[]', '{id}'),
        ('regclass[]', '{}'), ('regclass', 'sample.events'), ('regnamespace', 'sample'), ('anyelement', '(1)'))
    SELECT format('%s %s.%I(%s)', CASE prokind WHEN 'p' THEN 'CALL' ELSE 'SELECT * FROM' END,
                  pronamespace::regnamespace, proname,
                  (SELECT string_agg(format('%L::%s.%I', coalesce(by_name, value), typnamespace::regnamespace, typname),
                                     ', ' ORDER BY position)
                   FROM unnest(proargtypes::oid[]::regtype[]) WITH ORDINALITY arguments (type, position)
                   JOIN pg_type ON pg_type.oid = CASE type WHEN 'anyelement'::regtype THEN 'sample.events' ELSE type END
                   LEFT JOIN samples USING (type),
                   LATERAL (SELECT CASE proargnames[position] WHEN 'format' THEN 'base62'
                                                             WHEN 'stop' THEN '2030-01-03' END) _ (by_name)))
    FROM pg_proc JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = pg_proc.oid AND deptype = 'e'
    WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_snowflake')
      AND prorettype <> 'internal'::regtype AND pronamespace <> 'snowflake_internal'::regnamespace
    ORDER BY 1";

const SAMPLE_TABLES: &str = "
    DROP SCHEMA IF EXISTS sample CASCADE; CREATE SCHEMA sample;
    CREATE TABLE sample.events (id bigserial PRIMARY KEY) PARTITION BY RANGE (id);
    CREATE TABLE sample.early PARTITION OF sample.events FOR VALUES FROM (0) TO (1000);
    CREATE TABLE sample.rest PARTITION OF sample.events DEFAULT;
    INSERT INTO sample.events DEFAULT VALUES";

impl Session {
    /// A statement for each function that SQL can call. This creates the table that they name.
    pub fn sample_calls(&mut self) -> Vec<String> {
        self.run(SAMPLE_TABLES);
        let calls = self.text(CALLS);
        assert!(!calls.contains("NULL"), "a type has no sample:\n{calls}");
        calls.lines().map(String::from).collect()
    }

    /// Runs one of [`Session::sample_calls`], and undoes what it did to the tables.
    pub fn attempt_sample(&mut self, call: &str) -> Result<String, String> {
        // Only with a transaction ID does snowflake_tail always look for rows that it can't see.
        self.run("BEGIN; SELECT pg_catalog.pg_current_xact_id()");
        let outcome = self.attempt(call);
        self.run("ROLLBACK");
        outcome
    }
}
