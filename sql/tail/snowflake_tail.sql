-- The tail gives rows up to the horizon. The statement around it has a snapshot from before the
-- wait, so a join would drop a row that committed since, and the consumer would move past that row.
-- So the tail stops before the first such row. It is STABLE in order to read with that snapshot,
-- while its VOLATILE helpers take new ones.

CREATE OR REPLACE FUNCTION snowflake_internal.fresh_ids(query text) RETURNS SETOF bigint
    LANGUAGE plpgsql VOLATILE
AS 'BEGIN RETURN QUERY EXECUTE query; END';

-- Waits, and writes queries for the first hidden ID and the rows before it.
CREATE OR REPLACE FUNCTION snowflake_internal.tail_queries(
    row_type regtype, after bigint, max_rows bigint, wait interval, col name, callers_path text,
    callers_snapshot pg_snapshot, OUT first_hidden text, OUT rows_before text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    tbl CONSTANT regclass := nullif(typrelid, 0) FROM pg_type WHERE oid = row_type;
    settled_rows text;
    horizon bigint;
    batch text;
BEGIN
    IF tbl IS NULL THEN
        RAISE wrong_object_type USING MESSAGE = format('type %s is not a table''s row type', row_type),
            HINT = 'Name the table by a cast, as in snowflake_tail(NULL::events, after => 0).';
    ELSIF max_rows < 1 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'max_rows must be at least 1';
    END IF;
    SELECT * INTO col, settled_rows, horizon
    FROM snowflake_internal.settle(tbl, after, wait, callers_path, col);
    IF horizon IS NULL THEN
        RETURN;
    END IF;
    settled_rows := format('%s AND t.%I OPERATOR(pg_catalog.<=) %s', settled_rows, col, horizon);
    -- With ties, because the next call starts above the last ID.
    batch := format('ORDER BY t.%I %s', col, 'FETCH FIRST ' || max_rows || ' ROWS WITH TIES');
    rows_before := format('SELECT t.* %s AND ($1 IS NULL OR t.%I OPERATOR(pg_catalog.<) $1) %s',
                          settled_rows, col, batch);
    -- Nothing is hidden if no transaction has ended since, and this one has not written.
    IF callers_snapshot::text = pg_current_snapshot()::text
       AND pg_current_xact_id_if_assigned() IS NULL THEN
        RETURN;
    END IF;
    -- Unlike EXCEPT ALL, a grouping can spill to disk.
    first_hidden := format(
        'SELECT id FROM (SELECT id, 1 FROM snowflake_internal.fresh_ids(%L) id
                         UNION ALL SELECT id, -1 FROM (%1$s) visible (id)) ids (id, weight)
         GROUP BY id HAVING pg_catalog.sum(weight) OPERATOR(pg_catalog.>) 0 ORDER BY id LIMIT 1',
        format('SELECT t.%I::bigint %s %s', col, settled_rows, batch));
END
$$;

CREATE OR REPLACE FUNCTION @extschema@.snowflake_tail(
    tbl anyelement, after bigint, max_rows bigint DEFAULT NULL,
    wait interval DEFAULT '10 seconds', col name DEFAULT 'id')
    RETURNS SETOF anyelement LANGUAGE plpgsql STABLE PARALLEL UNSAFE
AS $$
DECLARE
    query CONSTANT pg_catalog.record := snowflake_internal.tail_queries(pg_catalog.pg_typeof(tbl),
        after, max_rows, wait, col, pg_catalog.current_setting('search_path'),
        pg_catalog.pg_current_snapshot());
    first_hidden bigint;
BEGIN
    IF query.first_hidden IS NOT NULL THEN
        EXECUTE query.first_hidden INTO first_hidden;
    END IF;
    IF query.rows_before IS NOT NULL THEN
        RETURN QUERY EXECUTE query.rows_before USING first_hidden;
    END IF;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_tail(anyelement, bigint, bigint, interval, name) IS
    'A table''s rows after an ID, in order, such that no row with a lower ID can appear later';
