-- Taking strong locks so that we lose, and not the application.

-- LOCK TABLE refuses other kinds of relation, and on a view it locks every table underneath too.
-- Giving a relation to its own owner changes nothing, and takes ACCESS EXCLUSIVE on it alone.
CREATE OR REPLACE FUNCTION snowflake_internal.lock_statement(rel regclass, mode text) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE WHEN relkind IN ('r', 'p') THEN format('LOCK TABLE ONLY %s IN %s MODE', rel, mode)
                ELSE format('ALTER TABLE %s OWNER TO %s', rel, relowner::regrole) END
    FROM pg_class WHERE oid = rel
$$;
COMMENT ON FUNCTION snowflake_internal.lock_statement(regclass, text) IS
    'The statement that locks one relation and no other';

CREATE OR REPLACE FUNCTION snowflake_internal.lock_by(deadline timestamptz, rel regclass, mode text, callers_path text)
    RETURNS void
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT set_config('lock_timeout', greatest(1, ceil(extract(epoch FROM deadline - clock_timestamp()) * 1000))::text, true);
    SELECT snowflake_internal.run(snowflake_internal.lock_statement(rel, mode), callers_path);
$$;
COMMENT ON FUNCTION snowflake_internal.lock_by(timestamptz, regclass, text, text) IS
    'Locks one relation by a deadline, and leaves lock_timeout changed';

-- Locks exactly these relations (name partitions yourself) until the transaction ends: tables in
-- `mode`, such as 'ACCESS EXCLUSIVE', and views, sequences and the like in ACCESS EXCLUSIVE.
--
-- Whoever waits for a lock makes all later comers wait too. So one attempt waits only briefly, for
-- all its locks together and for less than deadlock_timeout, and then gives them all back. It gives
-- up with lock_not_available after the session's lock_timeout, or after a minute if there is none.
CREATE OR REPLACE FUNCTION snowflake_internal.lock_all(relations regclass[], mode text, callers_path text)
    RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    patience CONSTANT interval := coalesce(nullif(callers_timeout::interval, '0'), '1 min');
    give_up_at CONSTANT timestamptz := clock_timestamp() + patience;
    attempt CONSTANT interval := least('200 ms', current_setting('deadlock_timeout')::interval / 2, patience);
    attempt_ends timestamptz;
    failures integer := 0;
    rel regclass;  -- between attempts, the one that could not be had
BEGIN
    LOOP
        BEGIN
            -- Autovacuum yields only to one who waits for deadlock_timeout. This mode outwaits it and holds
            -- up neither readers nor writers, and the wait can't deadlock since we have taken no other lock.
            IF (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = rel) THEN
                PERFORM snowflake_internal.lock_by(give_up_at, rel, 'SHARE UPDATE EXCLUSIVE', callers_path);
            END IF;
            attempt_ends := clock_timestamp() + attempt;
            FOREACH rel IN ARRAY relations LOOP
                PERFORM snowflake_internal.lock_by(attempt_ends, rel, mode, callers_path);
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
        -- Whoever has it may have been waiting for one that we had, so ask for it first next time.
        relations := rel || array_remove(relations, rel);
        PERFORM pg_sleep(least(failures * 0.1, 1) * (0.5 + random() / 2));
    END LOOP;
    PERFORM set_config('lock_timeout', callers_timeout, true);
END
$$;
COMMENT ON FUNCTION snowflake_internal.lock_all(regclass[], text, text) IS
    'Locks relations in short attempts, between which others get their turn';
