-- The registry of pg_snowflake. Where no extension can be installed, psql can run this script.

SET LOCAL search_path = pg_catalog, pg_temp;

CREATE SCHEMA snowflake_registry;
COMMENT ON SCHEMA snowflake_registry IS 'Leases node IDs. Names that begin with _ are internal';
GRANT USAGE ON SCHEMA snowflake_registry TO PUBLIC;

CREATE TABLE snowflake_registry._fleet (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    layout text NOT NULL
);
COMMENT ON TABLE snowflake_registry._fleet IS 'Internal: the layout that all holders must use';

-- All safety rests on granted_until_ms: it is never lowered, no row is deleted, and every grant
-- starts after it. The holder and the time of the grant are only for people.
CREATE TABLE snowflake_registry._nodes (
    datacenter_id integer,
    worker_id integer,
    in_pool boolean NOT NULL DEFAULT true,
    granted_until_ms bigint NOT NULL DEFAULT 0,
    holder text,
    granted_at timestamptz,
    PRIMARY KEY (datacenter_id, worker_id)
);
COMMENT ON TABLE snowflake_registry._nodes IS 'Internal: the latest ID time granted for each node';

-- pg_dump leaves out the rows of an extension's tables unless it is told otherwise.
DO $$
BEGIN
    IF EXISTS (SELECT FROM pg_catalog.pg_extension WHERE extname = 'pg_snowflake_registry') THEN
        PERFORM pg_catalog.pg_extension_config_dump('snowflake_registry._fleet', '');
        PERFORM pg_catalog.pg_extension_config_dump('snowflake_registry._nodes', '');
    END IF;
END
$$;

CREATE FUNCTION snowflake_registry._now_ms() RETURNS bigint
    LANGUAGE sql VOLATILE
    RETURN pg_catalog.floor(extract(epoch FROM pg_catalog.clock_timestamp()) * 1000);
COMMENT ON FUNCTION snowflake_registry._now_ms IS 'Internal: the registry''s clock, in Unix milliseconds';

CREATE VIEW snowflake_registry.nodes AS
    SELECT datacenter_id, worker_id,
           CASE WHEN NOT in_pool THEN 'removed'
                WHEN granted_until_ms < snowflake_registry._now_ms() THEN 'free'
                WHEN holder IS NULL THEN 'withheld'
                ELSE 'leased' END AS state,
           holder, granted_at,
           pg_catalog.to_timestamp(nullif(granted_until_ms, 0) / 1000.0) AS granted_until,
           (SELECT layout FROM snowflake_registry._fleet)
    FROM snowflake_registry._nodes;
COMMENT ON VIEW snowflake_registry.nodes IS 'Who holds, or last held, each node';
