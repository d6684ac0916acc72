CREATE OR REPLACE FUNCTION snowflake_internal.maintain_partitions(
    tbl regclass, step interval, ahead interval, keep interval, detach boolean, dry_run boolean, callers_path text)
    RETURNS TABLE (action text, partition text, start timestamptz, stop timestamptz, detail text)
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
DECLARE
    attempts_to_retire CONSTANT integer := 10;
    attempts_to_create CONSTANT integer := 30;
    will_retry boolean;
BEGIN
    IF num_nulls(tbl, step, ahead, detach, dry_run) > 0 THEN
        RAISE null_value_not_allowed USING MESSAGE = 'no argument but keep may be NULL';
    ELSIF step = '0' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'step must be longer than zero';
    END IF;
    PERFORM snowflake_internal.refuse_bad_span('step', step, '0'),
            snowflake_internal.refuse_bad_span('ahead', ahead, step / 100);
    PERFORM snowflake_internal.begin_partitioning(tbl, dry_run);
    -- Under REPEATABLE READ, queries on the catalogs see the past, in which a table that has since been
    -- detached for keeping is still a partition to drop. pg_partition_tree sees the present.
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        IF ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = tbl AND NOT inhdetachpending ORDER BY 1)
           <> ARRAY(SELECT relid::oid FROM pg_partition_tree(tbl) WHERE parentrelid = tbl ORDER BY 1)
        THEN
            RAISE serialization_failure USING
                MESSAGE = format('the partitions of %s have changed since this transaction began', tbl),
                HINT = 'Try again, or use the isolation level READ COMMITTED.';
        END IF;
    END IF;
    -- The step may lack its unit too, so today's partition also counts.
    PERFORM snowflake_internal.refuse_bad_span('keep', keep, greatest(step, (
        SELECT snowflake_internal.bound_time(upper(ids)) - snowflake_internal.bound_time(lower(ids))
        FROM snowflake_internal.partition_ranges(tbl) WHERE ids @> @extschema@.snowflake_min(now())::numeric)) / 2);
    -- Someone who means "for ever" may give a keep that reaches before PostgreSQL's first date.
    IF keep > '5000 years' THEN
        keep := '5000 years';
    END IF;

    -- Creating can take locks that hold up the application, and only a rollback gives them back.
    -- So a failed attempt is undone whole before the pause, and the next one creates again.
    FOR attempt IN 1..attempts_to_create LOOP
        will_retry := attempt < attempts_to_retire AND snowflake_internal.timeout_used() < 1 / 3.0;
        BEGIN
            FOR action, partition, start, stop, detail IN
                SELECT done.action, done.partition, snowflake_internal.bound_time(lower(ids)),
                       snowflake_internal.bound_time(upper(ids)), done.detail
                FROM snowflake_internal.maintain_once(
                    tbl, step, ahead, keep, detach, dry_run, will_retry, callers_path) done
            LOOP
                IF detail IS NOT NULL THEN
                    RAISE WARNING 'partition % was %: %', partition, action, detail;
                END IF;
                RETURN NEXT;
            END LOOP;
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            PERFORM pg_sleep(0.1 + random() / 5);
        END;
    END LOOP;
    RAISE lock_not_available USING
        MESSAGE = format('could not get the locks to add partitions to %s in %s attempts', tbl, attempts_to_create),
        DETAIL = 'Attaching waits for all users of a default partition, and for writers where there is a foreign key.',
        HINT = 'End the long transactions that use those tables, and run this again.';
END
$$;

CREATE OR REPLACE FUNCTION @extschema@.snowflake_maintain_partitions(
    tbl regclass, step interval, ahead interval, keep interval DEFAULT NULL,
    detach boolean DEFAULT false, dry_run boolean DEFAULT false)
    RETURNS TABLE (action text, partition text, start timestamptz, stop timestamptz, detail text)
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
AS $$
BEGIN
    RETURN QUERY SELECT * FROM snowflake_internal.maintain_partitions(
        tbl, step, ahead, keep, detach, dry_run, pg_catalog.current_setting('search_path'));
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_maintain_partitions(regclass, interval, interval, interval, boolean, boolean) IS
    'Creates the coming partitions of a table, and drops or detaches those that have expired';
