-- A table's horizon is an ID at or below which no row can appear later. It takes two steps:
--
-- 1. Read the greatest visible ID that the generator has passed. Every lower ID is drawn by now.
-- 2. Wait for the table's writers. Each lower ID that is still unseen is one of theirs.
--
-- Queries on the table run under the caller's search_path, which its policies' functions may need.

-- The greatest ID that the generator has passed. A table can be read to its end while generating
-- fails, as it does for want of a lease.
CREATE OR REPLACE FUNCTION snowflake_internal.passed_id() RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN @extschema@._snowflake_preview() - 1;
EXCEPTION WHEN OTHERS THEN
    RETURN @extschema@._snowflake_period_max(tstzrange(NULL, greatest(clock_timestamp(),
        to_timestamp(pg_sequence_last_value('@extschema@.snowflake_mark') / 1000.0)), '(]'));
END
$$;

-- Gives the FROM clause for the rows above an ID, and the horizon if it is among them.
CREATE OR REPLACE FUNCTION snowflake_internal.settle(
    tbl regclass, after bigint, wait interval, callers_path text,
    INOUT col name, OUT later_rows text, OUT horizon bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
DECLARE
    tables CONSTANT oid[] := snowflake_internal.relatives(tbl);
    table_name CONSTANT text := snowflake_internal.full_name(tbl);
    passed bigint;
BEGIN
    IF num_nulls(tbl, wait, col) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'tbl, wait and col must not be null';
    ELSIF wait < '0' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'wait must not be negative';
    END IF;
    PERFORM snowflake_internal.refuse_unseen_rows(tbl, tables);
    col := snowflake_internal.column_meant(tbl, col);
    PERFORM snowflake_internal.refuse_other_keys(tbl, tables, col);
    passed := snowflake_internal.passed_id();
    -- One more is allowed, since snowflake_min(now()) may be just that.
    IF after > passed::numeric + 1 THEN
        RAISE data_exception USING MESSAGE = format('the ID %s in "after" is from the future', after),
            DETAIL = 'New rows get lower IDs, and would be skipped.',
            HINT = 'Pass the ID of the last row that you got from this server.';
    END IF;

    later_rows := format('FROM %s t WHERE t.%I %s', table_name, col,
                         coalesce('OPERATOR(pg_catalog.>) ' || after, 'IS NOT NULL'));
    BEGIN
        horizon := snowflake_internal.query_value(format(
            'SELECT t.%I %s AND t.%1$I OPERATOR(pg_catalog.<=) %3$s ORDER BY 1 DESC LIMIT 1',
            col, later_rows, passed), callers_path)::bigint;
        -- This frees the read's locks, which a writer that alters the table would wait for.
        RAISE SQLSTATE 'SF000';
    EXCEPTION WHEN SQLSTATE 'SF000' THEN
    END;
    IF horizon IS NOT NULL THEN
        -- By name, as it was read: the read may have waited for another table to take that name.
        PERFORM snowflake_internal.outwait_writers(table_name::regclass, wait);
    END IF;
END
$$;

-- A function could be put into a query, whose snapshot would be older than the wait.
CREATE OR REPLACE PROCEDURE @extschema@.snowflake_horizon(
    tbl regclass, wait interval DEFAULT '10 seconds', col name DEFAULT 'id',
    INOUT horizon bigint DEFAULT NULL)
    LANGUAGE plpgsql
AS $$
BEGIN
    horizon := coalesce((snowflake_internal.settle(
        tbl, NULL, wait, pg_catalog.current_setting('search_path'), col)).horizon, 0);
END
$$;
COMMENT ON PROCEDURE @extschema@.snowflake_horizon(regclass, interval, name, bigint) IS
    'An ID at or below which no row can appear in a table later';
