-- A session keeps the library that it loaded first. CREATE FUNCTION looks its symbol up there, and
-- no earlier version has one by this name.
DO $$
BEGIN
    CREATE FUNCTION pg_catalog.pg_snowflake_library_is_new() RETURNS bigint
        LANGUAGE c AS 'MODULE_PATHNAME', 'pg_snowflake_0_4_0';
    DROP FUNCTION pg_catalog.pg_snowflake_library_is_new();
EXCEPTION WHEN undefined_function THEN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'this session still runs a library of pg_snowflake that is older than @version@',
        DETAIL = 'The extension was not updated.',
        HINT = 'Connect again and repeat the update. If pg_snowflake is in shared_preload_libraries, restart the server first.';
END
$$;

DO $$
DECLARE
    helper regprocedure;
BEGIN
    -- Some of 0.2.0's helpers have other results than today's, so they can't be replaced.
    IF snowflake_internal.version() < ARRAY[0, 3, 0] THEN
        PERFORM snowflake_internal.drop_helpers_except('{}');
    END IF;
    -- 0.1.0 kept its helpers beside the public functions. Those that remain there are all in C.
    FOR helper IN
        SELECT p.oid FROM pg_proc p
        JOIN pg_depend ON (classid, objid, deptype) = (p.tableoid, p.oid, 'e')
        JOIN pg_extension e ON e.oid = refobjid
        WHERE extname = 'pg_snowflake' AND starts_with(proname, '_snowflake_') AND probin IS NULL
    LOOP
        EXECUTE format('DROP FUNCTION %s', helper);
    END LOOP;
END
$$;

-- Only each session's own value of this sequence matters. So it is neither logged nor dumped, it
-- can't run out, and anyone may change it.
DO $$
BEGIN
    IF snowflake_internal.version() < ARRAY[0, 4, 0] THEN
        CREATE SEQUENCE snowflake_internal.last_id MINVALUE 0 CYCLE;
        -- Scripts that go through every sequence can fail on one with no value. In this order,
        -- a crash puts it back to this one.
        PERFORM nextval('snowflake_internal.last_id');
        ALTER SEQUENCE snowflake_internal.last_id SET UNLOGGED;
        COMMENT ON SEQUENCE snowflake_internal.last_id IS 'How snowflake_nextval() sets lastval()';
        GRANT ALL ON SEQUENCE snowflake_internal.last_id TO PUBLIC;
    END IF;
END
$$;
