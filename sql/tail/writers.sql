-- Who may hold an ID that the table doesn't show yet.

-- INSERT, COPY, UPDATE and MERGE take RowExclusiveLock before they evaluate a default. They keep it
-- until their rows are visible or undone, and PREPARE TRANSACTION keeps it under the same virtual ID.
--
-- A child that is being added is not a relative yet. Its writer has ShareUpdateExclusiveLock on
-- the parent, as VACUUM and ANALYZE do, but also AccessExclusiveLock on the child.
--
-- pg_locks misses no lock that is held throughout: it reads the fast-path arrays before the main
-- table, and locks move only that way. pg_stat_activity would hide other roles' transactions.
--
-- This polls, since waiting for a lock would make later writers wait too.
CREATE OR REPLACE FUNCTION snowflake_internal.outwait_writers(tbl regclass, wait interval)
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    began CONSTANT timestamptz := clock_timestamp();
    tables CONSTANT oid[] := snowflake_internal.relatives(tbl);
    pause double precision := 0.001;
    awaited text[];
    culprit text;
BEGIN
    LOOP
        SELECT array_agg(writer), 'process ' || min(pid) INTO awaited, culprit FROM (
            SELECT virtualtransaction, pid FROM pg_locks
            WHERE locktype = 'relation' AND granted AND pid IS DISTINCT FROM pg_backend_pid()
              AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
            GROUP BY 1, 2
            HAVING bool_or(mode = 'RowExclusiveLock' AND relation = ANY (tables))
                OR bool_or(mode = 'ShareUpdateExclusiveLock' AND relation = ANY (tables))
                   AND array_agg(mode) @> '{AccessExclusiveLock,RowExclusiveLock}'
        ) writers (writer, pid) WHERE awaited IS NULL OR writer = ANY (awaited);
        IF awaited IS NULL THEN
            RETURN;
        END IF;
        EXIT WHEN clock_timestamp() - began >= wait;
        PERFORM pg_sleep(pause);
        pause := least(pause * 1.5, 0.05);
    END LOOP;
    culprit := coalesce(culprit, (
        SELECT format('prepared transaction %L', gid)
        FROM pg_prepared_xacts JOIN pg_locks ON transactionid = transaction
        WHERE virtualtransaction = ANY (awaited) ORDER BY prepared LIMIT 1), 'a prepared transaction');
    RAISE lock_not_available USING
        MESSAGE = format('could not follow %s within %s, because %s is still writing to it',
                         tbl, wait, culprit),
        DETAIL = 'It may yet commit a row with a lower ID than the rows that are visible.',
        HINT = 'Call again, raise "wait", or end that transaction.';
END
$$;
