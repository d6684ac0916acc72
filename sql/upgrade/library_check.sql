-- A session keeps the library that it loaded first. CREATE FUNCTION looks its symbol up there, and
-- no earlier version has one by this name.
DO $$
BEGIN
    CREATE FUNCTION pg_catalog.pg_snowflake_library_is_new() RETURNS bigint
        LANGUAGE c AS 'MODULE_PATHNAME', '@symbol@';
    DROP FUNCTION pg_catalog.pg_snowflake_library_is_new();
EXCEPTION WHEN undefined_function THEN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'this session still runs a library of pg_snowflake that is older than @version@',
        DETAIL = 'The extension was not updated.',
        HINT = 'Connect again and repeat the update. If pg_snowflake is in shared_preload_libraries, restart the server first.';
END
$$;
