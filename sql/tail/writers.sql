-- Who may hold an ID that the table doesn't show yet.

-- A statement on any of these can put a row into the table.
CREATE OR REPLACE FUNCTION snowflake_internal.lineage(tbl regclass) RETURNS SETOF oid
    LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE
    above (rel) AS (SELECT tbl::oid UNION SELECT inhparent FROM above JOIN pg_inherits ON inhrelid = rel),
    below (rel) AS (SELECT tbl::oid UNION SELECT inhrelid FROM below JOIN pg_inherits ON inhparent = rel)
    TABLE above UNION TABLE below
$$;
COMMENT ON FUNCTION snowflake_internal.lineage(regclass) IS 'A table, its ancestors and its descendants';

-- INSERT, COPY, UPDATE and MERGE take this lock before they evaluate a default. They keep it until their
-- rows are visible or undone, and PREPARE TRANSACTION keeps it under the same virtual ID.
--
-- pg_locks misses no lock that is held throughout: it reads the fast-path arrays before the main table,
-- and locks move only that way. pg_stat_activity would hide other roles' transactions.
CREATE OR REPLACE FUNCTION snowflake_internal.other_writers(tables oid[]) RETURNS TABLE (transaction text, process integer)
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT virtualtransaction, pid FROM pg_locks
    WHERE locktype = 'relation' AND mode = 'RowExclusiveLock' AND granted AND relation IN (SELECT unnest(tables))
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND pid IS DISTINCT FROM pg_backend_pid()
$$;
COMMENT ON FUNCTION snowflake_internal.other_writers(oid[]) IS 'The other transactions that are writing to some tables';

-- This polls, since waiting for a lock would make later writers wait too.
CREATE OR REPLACE FUNCTION snowflake_internal.outwait_writers(tbl regclass, wait interval) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
DECLARE
    began CONSTANT timestamptz := clock_timestamp();
    tables CONSTANT oid[] := ARRAY(SELECT snowflake_internal.lineage(tbl));
    pause double precision := 0.001;
    awaited text[];
    culprit text;
    pid_of_culprit integer;
BEGIN
    LOOP
        SELECT array_agg(transaction), min(process) INTO awaited, pid_of_culprit FROM snowflake_internal.other_writers(tables)
        WHERE awaited IS NULL OR transaction = ANY (awaited);
        IF awaited IS NULL THEN
            RETURN;
        END IF;
        EXIT WHEN clock_timestamp() - began >= wait;
        PERFORM pg_sleep(pause);
        pause := least(pause * 1.5, 0.05);
    END LOOP;
    culprit := coalesce('process ' || pid_of_culprit, (
        SELECT format('prepared transaction %L', gid) FROM pg_prepared_xacts JOIN pg_locks ON transactionid = transaction
        WHERE virtualtransaction = ANY (awaited) ORDER BY prepared LIMIT 1), 'a prepared transaction');
    RAISE lock_not_available USING
        MESSAGE = format('could not follow %s within %s, because %s is still writing to it', tbl, wait, culprit),
        DETAIL = 'It may yet commit a row with a lower ID than the rows that are visible.',
        HINT = 'Call again with the same ID, raise "wait", or end that transaction.';
END
$$;
COMMENT ON FUNCTION snowflake_internal.outwait_writers(regclass, interval) IS
    'Waits for the transactions that are writing to a table now, and for no later one';
