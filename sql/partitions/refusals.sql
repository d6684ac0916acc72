-- What snowflake_maintain_partitions() refuses before it changes anything.

CREATE OR REPLACE FUNCTION snowflake_internal.refuse_negative(argument text, span interval) RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- Part by part, because '1 month -29 days' counts as positive, and in February is not.
    IF NOT isfinite(span) OR date_trunc('month', span) < '0' OR extract(day FROM span) < 0
       OR span < date_trunc('day', span)
    THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s must be finite and have no negative part, but is %s', argument, span),
            HINT = 'Give a length of time, such as ''30 days''.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_negative(text, interval) IS
    'Refuses an interval that is not a plain length of time';

-- Under REPEATABLE READ, queries on the catalogs see the past, in which a table that has since been
-- detached for keeping is still a partition to drop. pg_partition_tree sees the present.
CREATE OR REPLACE FUNCTION snowflake_internal.refuse_stale_partitions(tbl regclass) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF current_setting('transaction_isolation') NOT IN ('repeatable read', 'serializable') THEN
        RETURN;
    ELSIF ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = tbl AND NOT inhdetachpending ORDER BY 1)
       <> ARRAY(SELECT relid::oid FROM pg_partition_tree(tbl) WHERE parentrelid = tbl ORDER BY 1)
    THEN
        RAISE serialization_failure USING
            MESSAGE = format('the partitions of %s have changed since this transaction began', tbl),
            HINT = 'Try again, or use the isolation level READ COMMITTED.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_stale_partitions(regclass) IS
    'Refuses to go by a snapshot whose partitions are out of date';
