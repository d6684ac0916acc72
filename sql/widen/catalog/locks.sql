-- Taking strong locks without stalling the application.

-- LOCK TABLE refuses other kinds of relation, and on a view it locks every table underneath too.
-- Giving a relation to its own owner changes nothing, and takes ACCESS EXCLUSIVE on it alone.
CREATE OR REPLACE FUNCTION snowflake_internal.lock_statement(rel regclass, mode text) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE WHEN relkind IN ('r', 'p') THEN format('LOCK TABLE ONLY %s IN %s MODE', rel, mode)
                ELSE format('ALTER TABLE %s OWNER TO %s', rel, relowner::regrole) END
    FROM pg_class WHERE oid = rel
$$;

-- Locks one relation by a deadline, and leaves lock_timeout changed.
CREATE OR REPLACE FUNCTION snowflake_internal.lock_by(deadline timestamptz, rel regclass, mode text, callers_path text)
    RETURNS void
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT set_config('lock_timeout', greatest(1, ceil(extract(epoch FROM deadline - clock_timestamp()) * 1000))::text, true);
    SELECT snowflake_internal.run(snowflake_internal.lock_statement(rel, mode), callers_path);
$$;

-- Locks tables in `mode`, without their partitions, and other relations in ACCESS EXCLUSIVE.
--
-- Whoever waits for a lock makes all later comers wait too. So an attempt waits briefly for each
-- lock, and for less than deadlock_timeout in all, and then gives them all back. The function
-- fails with lock_not_available after the session's lock_timeout, or a minute if there is none.
CREATE OR REPLACE FUNCTION snowflake_internal.lock_all(relations regclass[], mode text, callers_path text)
    RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    patience CONSTANT interval := coalesce(nullif(callers_timeout::interval, '0'), '1 min');
    give_up_at CONSTANT timestamptz := clock_timestamp() + patience;
    one_wait CONSTANT interval :=
        least('200 ms', current_setting('deadlock_timeout')::interval / 5, patience);
    attempt_ends timestamptz;
    asked_at timestamptz;
    failures integer := 0;
    rel regclass;  -- after a failure, the one at fault
    held_by_waiters regclass[];
BEGIN
    LOOP
        BEGIN
            -- Autovacuum yields only after deadlock_timeout. We can wait that long for this mode,
            -- which holds up no reader or writer.
            IF (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = rel) THEN
                PERFORM snowflake_internal.lock_by(give_up_at, rel, 'SHARE UPDATE EXCLUSIVE', callers_path);
            END IF;
            attempt_ends := clock_timestamp() + one_wait * least(failures + 1, 4);
            held_by_waiters := '{}';
            FOREACH rel IN ARRAY relations LOOP
                asked_at := clock_timestamp();
                PERFORM snowflake_internal.lock_by(
                    least(attempt_ends, asked_at + one_wait), rel, mode, callers_path);
                CONTINUE WHEN clock_timestamp() < asked_at + '2 ms';
                held_by_waiters := ARRAY(
                    SELECT relation FROM pg_locks WHERE relation > 0 AND granted AND pid IN (
                        SELECT pid FROM pg_locks
                        WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))));
            END LOOP;
            EXIT;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            failures := failures + 1;
        END;
        IF clock_timestamp() >= give_up_at THEN
            RAISE lock_not_available USING
                MESSAGE = format('could not lock %s within %s', rel, patience),
                HINT = 'End the transactions that use it, or raise lock_timeout to keep trying for longer.';
        ELSIF failures = 5 THEN
            RAISE NOTICE 'waiting for the transactions that use %', rel;
        END IF;
        -- Those who wait for us can't release their locks, so ask for those first next time.
        relations := ARRAY(SELECT r FROM unnest(relations) WITH ORDINALITY listed (r, place)
                           ORDER BY r <> ALL (rel || held_by_waiters), place);
        PERFORM pg_sleep(least(failures * 0.1, 1) * (0.5 + random() / 2));
    END LOOP;
    PERFORM set_config('lock_timeout', callers_timeout, true);
END
$$;
