-- pg_snowflake @version@, the portable edition, for PostgreSQL 15 or later. Run pg_snowflake.sql as the
-- database's owner, and then call snowflake_configure. To convert existing keys, run
-- pg_snowflake_convert.sql too. Each file is one statement, so it does all of its work or none.
DO $install$
DECLARE
    callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    callers_check CONSTANT pg_catalog.text := pg_catalog.current_setting('check_function_bodies');
BEGIN
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL check_function_bodies = off;

IF EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_snowflake') THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = 'pg_snowflake is an extension in this database',
        HINT = 'Upgrade it with ALTER EXTENSION, or move to this edition with a dump.';
END IF;
