-- The portable edition's types and sequences. A release that changes them adds a block.
DO $$
DECLARE
    removal text;
BEGIN
    IF snowflake_internal.version() < ARRAY[0, 3, 0] THEN
        CREATE TYPE snowflake_internal.layout AS (
            epoch_ms bigint, tick_ms bigint, shape bigint, end_ms bigint, max_id bigint,
            time_shift integer, datacenter_shift integer, worker_shift integer, sequence_shift integer,
            max_tick bigint, max_datacenter bigint, max_worker bigint, max_sequence bigint);
        COMMENT ON TYPE snowflake_internal.layout IS 'Which bits of an ID mean what';

        CREATE TYPE snowflake_internal.settings AS (
            datacenter_id integer, worker_id integer, layout snowflake_internal.layout, stamp bigint,
            max_drift_ms bigint, on_clock_rollback text, max_clock_rollback_ms bigint, sequence_start text);
        COMMENT ON TYPE snowflake_internal.settings IS 'The settings, whose stamp ends in a hash of the node and the layout';
        CREATE FUNCTION snowflake_internal.settings() RETURNS snowflake_internal.settings
            STABLE PARALLEL SAFE RETURN '(,,,,1000,continue,86400000,spread)'::snowflake_internal.settings;
        COMMENT ON FUNCTION snowflake_internal.settings() IS 'What snowflake_configure was given';

        CREATE SEQUENCE snowflake_internal.count MINVALUE 0;
        COMMENT ON SEQUENCE snowflake_internal.count IS '65536 times the open tick''s time, plus the place of its last ID';
        CREATE SEQUENCE snowflake_internal.stamp MINVALUE 0;
        COMMENT ON SEQUENCE snowflake_internal.stamp IS 'The stamp of the settings that the open tick was opened under';
        CREATE UNLOGGED SEQUENCE snowflake_internal.last_id MINVALUE 0 CYCLE;
        COMMENT ON SEQUENCE snowflake_internal.last_id IS 'Gives each session its last ID. No ID depends on it';

        -- Any role can take an advisory lock, and ANALYZE locks a table.
        CREATE VIEW snowflake_internal.turnstile AS SELECT;
        COMMENT ON VIEW snowflake_internal.turnstile IS 'Locked by whoever moves the generator to another tick';
        PERFORM setval('snowflake_internal.count', count::bigint)
        FROM current_setting('installing.count', true) count WHERE count <> '';
    ELSIF snowflake_internal.version() < ARRAY[0, 4, 0] THEN
        -- Only the old function can tell. The end of the script stores the node.
        PERFORM set_config('installing.had_node',
                           snowflake_internal.has_node(snowflake_internal.settings())::text, true);
    END IF;

    IF snowflake_internal.version() < ARRAY[0, 4, 0] THEN
        CREATE SEQUENCE snowflake_internal.node MINVALUE 0;
        COMMENT ON SEQUENCE snowflake_internal.node IS 'The configured node, once it is known to be committed';
        CREATE SEQUENCE snowflake_internal.new_node MINVALUE 0;
        COMMENT ON SEQUENCE snowflake_internal.new_node IS 'The node that was last configured, committed or not';
        CREATE SEQUENCE snowflake_internal.last_node MINVALUE 0;
        COMMENT ON SEQUENCE snowflake_internal.last_node IS 'The node of the last tick, and its server''s start';

        -- Default privileges, such as a provider sets up for its API, must not let others move the generator.
        FOR removal IN
            SELECT format('REVOKE ALL ON %s FROM %s', object,
                          CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
            FROM (SELECT oid::regclass::text, relname, relowner, relacl FROM pg_class
                  WHERE relnamespace = 'snowflake_internal'::regnamespace
                     OR relnamespace = '@extschema@'::regnamespace
                        AND relname ~ '^snowflake_(mark|layout_epoch|layout_shape)$'
                  UNION ALL
                  SELECT 'SCHEMA snowflake_internal', nspname, nspowner, nspacl FROM pg_namespace
                  WHERE nspname = 'snowflake_internal') objects (object, name, owner, acl), aclexplode(acl)
            WHERE grantee <> owner AND (snowflake_internal.version() < ARRAY[0, 3, 0] OR name ~ 'node$')
        LOOP
            EXECUTE removal;
        END LOOP;
        GRANT SELECT ON snowflake_internal.node, snowflake_internal.new_node, snowflake_internal.last_node
            TO PUBLIC;
    END IF;
END
$$;
