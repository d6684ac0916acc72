-- Following a table. Each of three steps has a fresh snapshot:
--
-- 1. Read the greatest visible ID. The call that drew any lower ID has begun by now.
-- 2. Wait for those who are writing to the table. Each lower ID that is still unseen is one of theirs.
-- 3. Read the rows up to that ID.
--
-- The queries on the table run under the caller's search_path, which its policies' functions may need.

-- The block is left by an exception, which frees the locks of the read. Otherwise a writer that went on
-- to alter the table would wait for us, while we waited for it.
CREATE OR REPLACE FUNCTION snowflake_internal.peek(query text, callers_path text, OUT answer bigint)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    answer := snowflake_internal.query_value(query, callers_path)::bigint;
    RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
END
$$;
COMMENT ON FUNCTION snowflake_internal.peek(text, text) IS 'Reads one number, and keeps no lock';

CREATE OR REPLACE FUNCTION snowflake_internal.settle_tail(
    row_type regtype, after bigint, max_rows bigint, wait interval, col name, callers_path text) RETURNS text
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
DECLARE
    tbl CONSTANT regclass := nullif(typrelid, 0) FROM pg_type WHERE oid = row_type;
    tables CONSTANT oid[] := ARRAY(SELECT snowflake_internal.lineage(tbl));
    later_rows text;
    last_id bigint;
BEGIN
    IF tbl IS NULL THEN
        RAISE wrong_object_type USING MESSAGE = format('type %s is not the row type of a table', row_type),
            HINT = 'Name the table by a cast, as in snowflake_tail(NULL::events, after => 0).';
    ELSIF max_rows < 1 THEN
        RAISE invalid_parameter_value USING MESSAGE = format('max_rows must be at least 1, but is %s', max_rows),
            HINT = 'Leave it out to get all the rows.';
    ELSIF wait IS NULL OR wait < '0' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'wait must not be null or negative',
            HINT = 'Give a length of time, such as ''10 seconds''.';
    ELSIF col IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'col must not be null', HINT = 'Leave it out to follow the column "id".';
    END IF;
    PERFORM snowflake_internal.refuse_blind_session();
    PERFORM snowflake_internal.refuse_rows_from_elsewhere(tables);
    col := snowflake_internal.column_meant(tbl, col);
    PERFORM snowflake_internal.refuse_other_keys(tbl, tables, col);
    PERFORM snowflake_internal.refuse_future_id(after, '"after"', 'Pass the ID of the last row that you got from this server.');

    SELECT format('FROM %s.%I t WHERE t.%I %s', relnamespace::regnamespace, relname, col,
                  coalesce('OPERATOR(pg_catalog.>) ' || after, 'IS NOT NULL'))
    INTO later_rows FROM pg_class WHERE oid = tbl;
    last_id := snowflake_internal.peek(format('SELECT t.%1$I %2$s ORDER BY 1 DESC LIMIT 1', col, later_rows), callers_path);
    IF last_id IS NULL THEN
        RETURN NULL;
    END IF;
    PERFORM snowflake_internal.refuse_future_id(last_id, format('%s.%I', tbl, col),
        'Give that row a new ID, or have a superuser pass this one to snowflake_advance().');
    PERFORM snowflake_internal.outwait_writers(tbl, wait);
    -- With ties, because the next call starts above the last ID.
    RETURN format('SELECT t.* %s AND t.%2$I OPERATOR(pg_catalog.<=) %3$s ORDER BY t.%2$I %4$s',
                  later_rows, col, last_id, 'FETCH FIRST ' || max_rows || ' ROWS WITH TIES');
END
$$;
COMMENT ON FUNCTION snowflake_internal.settle_tail(regtype, bigint, bigint, interval, name, text) IS
    'Waits until a table''s next rows are final, and gives the query for them, or NULL if there are none';

-- It gives rows and not a bound, since a statement that used the bound would have too old a snapshot.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_tail(
    tbl anyelement, after bigint, max_rows bigint DEFAULT NULL, wait interval DEFAULT '10 seconds', col name DEFAULT 'id')
    RETURNS SETOF anyelement
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
AS $$
DECLARE
    query CONSTANT pg_catalog.text := snowflake_internal.settle_tail(
        pg_catalog.pg_typeof(tbl), after, max_rows, wait, col, pg_catalog.current_setting('search_path'));
BEGIN
    IF query IS NOT NULL THEN
        RETURN QUERY EXECUTE query;
    END IF;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_tail(anyelement, bigint, bigint, interval, name) IS
    'A table''s rows after an ID, in order, such that no row with a lower ID can appear later';
