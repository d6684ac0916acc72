-- This file comes last. Each release gives its new objects their rights once, in a block of its own,
-- so that an upgrade leaves the users' own grants as they are.
DO $$
BEGIN
    IF snowflake_registry._version() < ARRAY[0, 2, 0] THEN
        GRANT USAGE ON SCHEMA snowflake_registry TO PUBLIC;
        GRANT EXECUTE ON FUNCTION snowflake_registry._grant TO PUBLIC;
        REVOKE ALL ON ROUTINE snowflake_registry.add_nodes, snowflake_registry.remove_nodes,
            snowflake_registry.withhold_nodes, snowflake_registry.lease FROM PUBLIC;
    END IF;
    IF snowflake_registry._version() < ARRAY[0, 3, 0] THEN
        -- Those that read or write ask for the right to lease, so that one GRANT is enough.
        GRANT EXECUTE ON ROUTINE snowflake_registry.lease_with_token, snowflake_registry._grant_with_token,
            snowflake_registry._survey, snowflake_registry._refuse, snowflake_registry._now_ms TO PUBLIC;
        GRANT SELECT ON snowflake_registry.status TO pg_monitor;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_registry._version() RETURNS integer[]
    LANGUAGE sql STABLE
    RETURN pg_catalog.string_to_array('@version@', '.')::integer[];
COMMENT ON FUNCTION snowflake_registry._version IS 'Internal: the version of the script that was run last';
