-- A snapshot that is older than the backfill would, after the swap, read the rows from before it and
-- find their keys NULL. So the step waits until no such snapshot is left.

-- Looks at all transactions if `among` is NULL.
CREATE OR REPLACE FUNCTION snowflake_internal.transactions_with_snapshots(among text[]) RETURNS text[]
    LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce(array_agg(virtualxid), '{}') FROM pg_stat_activity JOIN pg_locks USING (pid)
    WHERE datname = current_database() AND backend_xmin IS NOT NULL AND virtualxid = virtualtransaction
      AND (among IS NULL OR virtualxid = ANY (among))
      AND pid NOT IN (SELECT pg_backend_pid() UNION SELECT pid FROM pg_stat_progress_vacuum
                      UNION SELECT pid FROM pg_stat_progress_analyze UNION SELECT pid FROM pg_stat_replication)
$$;

-- Finds a standby whose snapshot may not see a transaction. With hot_standby_feedback, each reports
-- its oldest snapshot, to its slot if it has one.
CREATE OR REPLACE FUNCTION snowflake_internal.standby_before(filled xid) RETURNS text
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('standby "%s"', application_name) FROM pg_stat_replication WHERE age(backend_xmin) >= age(filled)
    UNION
    SELECT format('the standby of replication slot "%s"', slot_name) FROM pg_replication_slots s
    WHERE slot_type = 'physical' AND age(s.xmin) >= age(filled) ORDER BY 1
$$;

-- Fills the shadows, and proves them equal to their columns. A procedure that commits can have no SET
-- clause.
CREATE OR REPLACE PROCEDURE snowflake_internal.backfill(scope snowflake_internal.scoped_column[], callers_path text)
    LANGUAGE plpgsql
AS $$
DECLARE
    it record;
    proofs pg_catalog.text[] := '{}';
    proof pg_catalog.text;
    filled pg_catalog.xid;
    readers pg_catalog.text[];
    awaited pg_catalog.text;
    told pg_catalog.text := '';
BEGIN
    FOR it IN
        SELECT rel, pg_catalog.array_agg(attname) AS columns, pg_catalog.array_agg(
                   pg_catalog.format('ALTER TABLE IF EXISTS %s VALIDATE CONSTRAINT %I', rel, s.proof)) AS proofs
        FROM snowflake_internal.shadows(scope) s WHERE is_narrow AND NOT is_proved
        GROUP BY rel ORDER BY rel::pg_catalog.text
    LOOP
        CALL snowflake_internal.fill_table(it.rel, it.columns, callers_path);
        proofs := pg_catalog.array_cat(proofs, it.proofs);
    END LOOP;

    filled := pg_catalog.pg_current_xact_id()::pg_catalog.xid;
    COMMIT AND CHAIN;
    LOOP
        readers := snowflake_internal.transactions_with_snapshots(readers);
        awaited := CASE WHEN readers OPERATOR(pg_catalog.=) '{}' THEN snowflake_internal.standby_before(filled) ELSE 'this server' END;
        EXIT WHEN awaited IS NULL;
        IF awaited OPERATOR(pg_catalog.<>) told THEN
            RAISE NOTICE 'backfill: waiting for older transactions to end on %', awaited;
            told := awaited;
        END IF;
        SET LOCAL application_name = 'backfill 100%, waits for older transactions';
        PERFORM pg_catalog.pg_sleep(0.1);
        COMMIT AND CHAIN;
    END LOOP;

    FOREACH proof IN ARRAY proofs LOOP
        SET LOCAL application_name = 'backfill 100%, verifies';
        PERFORM snowflake_internal.run(proof, callers_path);
        COMMIT AND CHAIN;
    END LOOP;
END
$$;
