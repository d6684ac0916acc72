-- What only an upgrade from 0.1.0 needs. The files of sql/install follow, except these, whose
-- objects 0.1.0 already has as they are:
-- unchanged: schema/marks.sql
-- unchanged: native/generate.sql
-- unchanged: schema/status_rights.sql
-- unchanged: native/text.sql

-- A session keeps the library that it loaded first. CREATE FUNCTION looks its symbol up there, and
-- 0.1.0 has none by this name.
DO $$
BEGIN
    CREATE FUNCTION pg_catalog.pg_snowflake_library_is_new() RETURNS bigint
        LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_current_wrapper';
    DROP FUNCTION pg_catalog.pg_snowflake_library_is_new();
EXCEPTION WHEN undefined_function THEN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'this session still runs the library of pg_snowflake 0.1.0',
        DETAIL = 'The extension was not updated.',
        HINT = 'Connect again and repeat the update. If pg_snowflake is in shared_preload_libraries, restart the server first.';
END
$$;

-- retired.sql gives these names new bodies and results.
DROP FUNCTION _snowflake_announce(regclass, name), _snowflake_check_rejects(oid, name, bigint),
    _snowflake_column(regclass, name), _snowflake_destinations(regclass, name, bigint),
    _snowflake_partition_ranges(regclass), _snowflake_schema_blockers(regclass, name),
    _snowflake_scope(regclass, name), _snowflake_slices(text, timestamptz, timestamptz, interval),
    _snowflake_sources(regclass, name), _snowflake_statements(regclass, name),
    _snowflake_value_blockers(regclass, name);
