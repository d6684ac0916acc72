CREATE FUNCTION snowflake_convert(tbl regclass, col name, dry_run boolean DEFAULT false)
    RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key CONSTANT name := snowflake_internal.column_meant(tbl, col);
    changed regclass;
    blockers text;
    statement text;
BEGIN
    IF snowflake_internal.statements(tbl, key) = '{}' THEN
        RETURN;
    END IF;
    -- Before the checks, so that they still hold when the statements run.
    FOR changed IN
        SELECT rel FROM snowflake_internal.scope(tbl, key) JOIN pg_class c ON c.oid = rel
        WHERE NOT dry_run AND is_root AND (is_key OR is_narrow) AND pg_has_role(c.relowner, 'USAGE')
        ORDER BY NOT is_key, rel
    LOOP
        EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', changed);
    END LOOP;

    PERFORM snowflake_internal.announce(tbl, key);
    SELECT string_agg(blocker, chr(10) ORDER BY blocker COLLATE "C") INTO blockers FROM (
        SELECT snowflake_internal.schema_blockers(tbl, key)
        UNION
        SELECT snowflake_internal.value_blockers(tbl, key)
    ) found (blocker);
    IF blockers IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot convert %s.%I to snowflake IDs', tbl, key),
            DETAIL = blockers,
            HINT = 'Remove each obstacle, convert, and put back what you dropped, in one transaction.';
    END IF;

    FOREACH statement IN ARRAY snowflake_internal.statements(tbl, key) LOOP
        IF NOT dry_run THEN
            EXECUTE statement;
        END IF;
        RETURN NEXT statement;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_convert(regclass, name, boolean) IS
    'Moves a column to snowflake_next(), and returns the statements';
