-- Our functions fix their search_path, but a statement can set off a user's own code (an event
-- trigger, a CHECK, an index expression) that relies on the caller's. So a public function that runs
-- such statements has no SET clause: it hands its search_path to a helper, which runs them here.
-- The statement must not depend on the path. The SET clause puts ours back afterwards.
CREATE OR REPLACE FUNCTION snowflake_internal.run(statement text, callers_path text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM set_config('search_path', callers_path, true);
    EXECUTE statement;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.run_all(statements text[], path text) RETURNS void
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT count(snowflake_internal.run(statement, path)) FROM unnest(statements) statement
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.query_value(query text, path text, OUT answer text)
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM set_config('search_path', path, true);
    EXECUTE query INTO answer;
END
$$;
