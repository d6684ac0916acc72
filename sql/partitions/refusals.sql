-- What the partition functions refuse before they change anything.

-- A bare number counts as seconds. So a span under `shortest` is taken for a mistake, unless it is
-- zero, or an hour or more in whole minutes.
CREATE OR REPLACE FUNCTION snowflake_internal.refuse_bad_span(argument text, span interval, shortest interval)
    RETURNS void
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
    ELSIF span > '0' AND span < shortest AND (span < '1 hour' OR extract(second FROM span) <> 0) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s is only %s seconds, which is too short for this step',
                             argument, trim_scale(extract(epoch FROM span))),
            HINT = format('Write the unit, as in ''30 days'', and give at least %s.', least(shortest, '1 hour'));
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.refuse_bad_span(text, interval, interval) IS
    'Refuses an interval that is not a plain length of time, or that seems to lack its unit';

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
