-- The registry of pg_snowflake @version@. This one script installs it, or upgrades any earlier version,
-- and holders may go on leasing meanwhile. Where no extension can be installed, psql can run it.

SET LOCAL search_path = pg_catalog, pg_temp;

-- Until the end of the script, _version() gives the version that it found.
DO $$
DECLARE
    -- PostgreSQL fills this in only in an extension's script.
    runs_as_extension CONSTANT boolean := '@extschema@' = 'pg_catalog';
    is_extension CONSTANT boolean := EXISTS (
        SELECT FROM pg_depend
        WHERE (classid, objid, deptype) = ('pg_namespace'::regclass, to_regnamespace('snowflake_registry'), 'e'));
    owner pg_roles;
BEGIN
    SELECT r.* INTO owner FROM pg_namespace JOIN pg_roles r ON r.oid = nspowner WHERE nspname = 'snowflake_registry';
    IF is_extension AND NOT runs_as_extension THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'this registry is an extension',
            HINT = 'Run ALTER EXTENSION pg_snowflake_registry UPDATE instead.';
    ELSIF is_extension <> runs_as_extension OR to_regclass('snowflake_registry._nodes') IS NULL THEN
        -- This fails rather than adopt a schema that someone else has made.
        CREATE SCHEMA snowflake_registry;
        CREATE FUNCTION snowflake_registry._version() RETURNS integer[] RETURN ARRAY[0];
    ELSIF owner.rolname <> current_user AND NOT owner.rolsuper THEN
        -- We would run the owner's code, and make functions that write its tables with our rights.
        RAISE insufficient_privilege USING MESSAGE = format('only its owner, %I, can upgrade the registry', owner.rolname),
            HINT = 'Connect as that role.';
    ELSIF to_regproc('snowflake_registry._version') IS NULL THEN
        CREATE FUNCTION snowflake_registry._version() RETURNS integer[] RETURN ARRAY[0, 2, 0];
    END IF;

    IF snowflake_registry._version() > string_to_array('@version@', '.')::integer[] THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format(
            'this script is for version @version@, and the registry is already at %s',
            array_to_string(snowflake_registry._version(), '.'));
    END IF;

    -- Each release that changes the tables adds a block, and leaves the earlier ones alone.
    IF snowflake_registry._version() < ARRAY[0, 2, 0] THEN
        COMMENT ON SCHEMA snowflake_registry IS 'Leases node IDs. Names that begin with _ are internal';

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
        IF runs_as_extension THEN
            PERFORM pg_extension_config_dump('snowflake_registry._fleet', '');
            PERFORM pg_extension_config_dump('snowflake_registry._nodes', '');
        END IF;
    END IF;

    IF snowflake_registry._version() < ARRAY[0, 3, 0] THEN
        -- In the order in which a reader of the view locks, which rules out a deadlock with one.
        IF to_regclass('snowflake_registry.nodes') IS NOT NULL THEN
            LOCK snowflake_registry.nodes;
        END IF;
        -- The start and the token are those of the grant that ends at granted_until_ms, or NULL.
        -- held_since_ms is the start of the first grant that this one extends.
        ALTER TABLE snowflake_registry._nodes
            ADD granted_from_ms bigint, ADD held_since_ms bigint, ADD token uuid, ADD cluster_name text,
            ADD lost_commits_at timestamptz;
    END IF;
END
$$;
