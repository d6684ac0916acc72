-- pg_snowflake @version@. This script installs it, or upgrades any earlier version in place.

SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL check_function_bodies = off;

-- Until the end of the script, version() gives the version that the script found.
DO $$
DECLARE
    extension CONSTANT oid := (SELECT oid FROM pg_extension WHERE extname = 'pg_snowflake');
    has_mark CONSTANT boolean := to_regclass('@extschema@.snowflake_mark') IS NOT NULL;
    owner pg_roles;
BEGIN
    SELECT r.* INTO owner FROM pg_namespace JOIN pg_roles r ON r.oid = nspowner
    WHERE nspname = 'snowflake_internal'
      AND (extension IS NULL OR (pg_namespace.tableoid, pg_namespace.oid) IN (
          SELECT classid, objid FROM pg_depend WHERE refobjid = extension AND deptype = 'e'));

    -- DROP SCHEMA ... CASCADE on the public functions took latest_ms with the mark, and left the rest.
    IF owner.rolname = current_user AND NOT has_mark AND to_regproc('snowflake_internal.latest_ms') IS NULL
       AND to_regclass('snowflake_internal.count') IS NOT NULL
    THEN
        EXECUTE 'SELECT set_config(''installing.count'', last_value::text, true) FROM snowflake_internal.count';
        DROP SCHEMA snowflake_internal CASCADE;
        owner := NULL;
    END IF;

    IF owner.oid IS NULL THEN
        -- Nobody else may create in the helpers' schema, so no role can add an overload that a
        -- superuser's call would run. This fails rather than adopt a schema that someone else made.
        CREATE SCHEMA snowflake_internal;
        COMMENT ON SCHEMA snowflake_internal IS 'Helpers of pg_snowflake, which may change in any version';
        IF (extension, to_regclass('@extschema@.snowflake_mark')) IN (
            SELECT refobjid, objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')
        THEN
            CREATE FUNCTION snowflake_internal.version() RETURNS integer[] RETURN ARRAY[0, 1, 0];
            GRANT USAGE ON SCHEMA snowflake_internal TO PUBLIC;
        ELSE
            CREATE FUNCTION snowflake_internal.version() RETURNS integer[] RETURN ARRAY[0];
        END IF;
    ELSIF owner.rolname <> current_user AND NOT owner.rolsuper THEN
        -- We would run that role's code, and leave it functions that it can't replace.
        RAISE insufficient_privilege USING
            MESSAGE = 'only the owner of the schema snowflake_internal can upgrade pg_snowflake',
            HINT = 'Connect as that role, or use SET ROLE.';
    ELSIF NOT has_mark THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'pg_snowflake is installed here, but not in the schema @extschema@',
            HINT = 'Make this file again, with the SCHEMA that it has.';
    ELSIF to_regproc('snowflake_internal.version') IS NOT NULL THEN
        NULL;
    ELSIF to_regproc('snowflake_internal.convert_step') IS NULL THEN
        CREATE FUNCTION snowflake_internal.version() RETURNS integer[] RETURN ARRAY[0, 2, 0];
    ELSE
        CREATE FUNCTION snowflake_internal.version() RETURNS integer[] RETURN ARRAY[0, 3, 0];
    END IF;

    IF snowflake_internal.version() > string_to_array('@version@', '.')::integer[] THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format(
            'this file is version @version@ of pg_snowflake, but %s is installed',
            array_to_string(snowflake_internal.version(), '.'));
    END IF;
END
$$;
