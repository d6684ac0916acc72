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
            STABLE PARALLEL SAFE RETURN '(0,,,,1000,continue,86400000,spread)'::snowflake_internal.settings;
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

        -- Default privileges, such as a provider sets up for its API, must not let others move the generator.
        FOR removal IN
            SELECT format('REVOKE ALL ON %s FROM %s', object, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
            FROM (SELECT oid::regclass::text, relowner, relacl FROM pg_class
                  WHERE relnamespace = 'snowflake_internal'::regnamespace
                     OR relnamespace = '@extschema@'::regnamespace AND relname ~ '^snowflake_(mark|layout_epoch|layout_shape)$'
                  UNION ALL
                  SELECT 'SCHEMA snowflake_internal', nspowner, nspacl FROM pg_namespace WHERE nspname = 'snowflake_internal'
                 ) objects (object, owner, acl), aclexplode(acl)
            WHERE grantee <> owner
        LOOP
            EXECUTE removal;
        END LOOP;
    END IF;

    -- This changes nothing, but counts as replacing the function, so that the script keeps it.
    ALTER FUNCTION snowflake_internal.settings() STABLE;
END
$$;
