-- Where snowflake_tail() could lose a row, and can tell.

CREATE OR REPLACE FUNCTION snowflake_internal.refuse_blind_session() RETURNS void
    LANGUAGE plpgsql STABLE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF pg_is_in_recovery() THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'cannot follow a table on a standby',
            DETAIL = 'A standby does not know which transactions are writing to it.', HINT = 'Connect to the primary.';
    ELSIF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RAISE feature_not_supported USING
            MESSAGE = format('cannot follow a table at the isolation level %s', current_setting('transaction_isolation')),
            DETAIL = 'The transaction''s snapshot would hide the rows that are waited for.',
            HINT = 'Use the isolation level READ COMMITTED.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_blind_session() IS 'Refuses a session that cannot see writers, or what they commit';

CREATE OR REPLACE FUNCTION snowflake_internal.refuse_rows_from_elsewhere(tables oid[]) RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
DECLARE
    problem CONSTANT text := min(format('%s %s', rel::regclass, what)) FROM (
        SELECT oid, 'is a foreign table' FROM pg_class WHERE oid = ANY (tables) AND relkind = 'f'
        UNION ALL
        SELECT srrelid, 'is written by a subscription' FROM pg_subscription_rel WHERE srrelid = ANY (tables)
        UNION ALL
        SELECT rel, 'is managed by Citus' FROM snowflake_internal.citus_tables() WHERE rel = ANY (tables)
    ) remote (rel, what);
BEGIN
    IF problem IS NOT NULL THEN
        RAISE feature_not_supported USING MESSAGE = format('cannot follow rows from another server: %s', problem),
            HINT = 'Follow an ordinary table, on the server that generates its IDs.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_rows_from_elsewhere(oid[]) IS 'Refuses tables whose writers are on another server';

-- A relative with no default is harmless, since an insert into it must supply the ID.
CREATE OR REPLACE FUNCTION snowflake_internal.refuse_other_keys(tbl regclass, tables oid[], col name) RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
DECLARE
    generator CONSTANT text := '@extschema@.snowflake_next()'::regprocedure;
    stray regclass;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
                   WHERE (attrelid, attname) = (tbl, col) AND 'bigint'::regtype IN (t.oid, typbasetype))
    THEN
        RAISE datatype_mismatch USING MESSAGE = format('column %s.%I is not a bigint', tbl, col),
            HINT = 'Pass the name of a column that holds snowflake IDs as "col".';
    END IF;
    SELECT attrelid INTO stray FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = ANY (tables) AND attname = col
      AND CASE WHEN attidentity <> '' OR attgenerated <> '' THEN true
               WHEN adbin IS NULL THEN attrelid = tbl
               -- Given the table, this would lock it.
               ELSE pg_get_expr(adbin, 0) <> generator END
    ORDER BY attrelid <> tbl, attrelid LIMIT 1;
    IF FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the default of column %s.%I is not snowflake_next()', stray, col),
            DETAIL = 'Only an ID that is drawn during its INSERT can be waited for.',
            HINT = 'Give the column that default and let it apply, or pass another column as "col".';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_other_keys(regclass, oid[], name) IS
    'Refuses a column that does not take its values from snowflake_next()';

-- The generator itself is ahead of the clock in a burst, and after the clock steps back. It is asked only
-- when the clock is not enough, so that a table can be read to its end while generating fails.
CREATE OR REPLACE FUNCTION snowflake_internal.refuse_future_id(id bigint, place text, hint text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF id < @extschema@.snowflake_min(clock_timestamp()) THEN
        RETURN;
    ELSIF id > @extschema@._snowflake_preview() THEN
        RAISE data_exception USING MESSAGE = format('the ID %s in %s is from the future', id, place),
            DETAIL = 'New rows get lower IDs, so a consumer that goes on from it would skip them.', HINT = hint;
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_future_id(bigint, text, text) IS 'Refuses an ID that is greater than the next one';
