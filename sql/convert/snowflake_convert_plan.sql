CREATE FUNCTION snowflake_internal.online_plan(tbl regclass, col name, undo boolean, callers_path text)
    RETURNS TABLE (step integer, phase text, lock text, sql text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
    SET quote_all_identifiers = off
AS $$
DECLARE
    scope CONSTANT snowflake_internal.scoped_column[] := snowflake_internal.scope_of(ARRAY[tbl], ARRAY[col]);
BEGIN
    RETURN QUERY
        SELECT s.step::integer, s.phase, s.lock, coalesce(s.build, format(
                   'CALL snowflake_internal.run_step(%L, %L, %L%s)', tbl, col, s.phase, ', ' || quote_literal(nullif(s.target, ''))))
        FROM snowflake_internal.conversion_steps(scope, undo) s ORDER BY s.step;
    IF FOUND AND NOT undo THEN
        PERFORM snowflake_internal.report_findings(
            ARRAY(SELECT snowflake_internal.findings(scope, true, true, callers_path)), snowflake_internal.column_label(tbl, col));
        PERFORM snowflake_internal.announce_online(scope);
        PERFORM snowflake_internal.announce_unseen();
    ELSIF NOT FOUND AND undo AND NOT EXISTS (SELECT FROM unnest(scope) WHERE is_narrow) THEN
        RAISE WARNING '% is already bigint, and a swap cannot be undone', snowflake_internal.column_label(tbl, col);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.online_plan(regclass, name, boolean, text) IS 'The work of snowflake_convert_plan';

CREATE FUNCTION snowflake_convert_plan(tbl regclass, col name, undo boolean DEFAULT false)
    RETURNS TABLE (step integer, phase text, lock text, sql text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
AS $$
BEGIN
    RETURN QUERY SELECT * FROM snowflake_internal.online_plan(
        tbl, snowflake_internal.column_meant(tbl, col), undo, pg_catalog.current_setting('search_path'));
END
$$;
COMMENT ON FUNCTION snowflake_convert_plan(regclass, name, boolean) IS
    'The steps that move a column to snowflake_next() while its table is in use';
