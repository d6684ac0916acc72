-- Filling the shadows of the rows that were there before the copier.

-- The triggers and rules that an UPDATE of a shadow could set off. Those enabled as 'O' are silent in
-- the replica role, those as 'R' outside it, and those as 'A' never. Once a table has a BEFORE UPDATE
-- trigger, such as the copier, every UPDATE counts as one of its generated columns.
CREATE OR REPLACE FUNCTION snowflake_internal.update_reactions(rel regclass) RETURNS TABLE (object text, enabled "char")
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT pg_describe_object(tableoid, oid, 0), tgenabled FROM pg_trigger
    WHERE tgrelid = rel AND tgtype & 16 <> 0 AND tgenabled <> 'D'
      AND (tgattr = '' OR tgattr::smallint[] && ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = rel AND attgenerated <> ''))
      AND NOT tgisinternal AND NOT snowflake_internal.is_scaffolding(rel, tableoid, oid)
    UNION ALL
    SELECT pg_describe_object(tableoid, oid, 0), ev_enabled FROM pg_rewrite
    WHERE ev_class = rel AND ev_type = '2' AND ev_enabled <> 'D'
$$;

-- Fills the shadows in a range of pages. It skips locked rows, because it would hold up others, or
-- deadlock, if it waited for one while holding the rest.
CREATE OR REPLACE FUNCTION snowflake_internal.fill_pages(rel regclass, columns name[], pages int8range, max_rows integer, callers_path text,
                                              OUT filled_rows integer, OUT is_complete boolean)
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
    SET row_security = off SET lock_timeout = '50ms' SET enable_seqscan = off SET enable_tidscan = on SET jit = off
    SET quote_all_identifiers = off
AS $$
DECLARE
    assignments text;
    unfilled text;
    modes "char"[];
    is_replica CONSTANT boolean := current_setting('session_replication_role') = 'replica';
BEGIN
    -- A shadow can be wrong, and not only empty, in a partition that has been without a copier.
    SELECT string_agg(format('%I = %I', shadow, attname), ', '),
           format('FROM ONLY %s WHERE ctid OPERATOR(pg_catalog.>=) ''(%s,0)'' AND ctid OPERATOR(pg_catalog.<) ''(%s,0)'' AND (%s)',
                  rel, lower(pages), upper(pages), string_agg(format(
                      'coalesce(%1$I OPERATOR(pg_catalog.<>) %2$I, %1$I IS NOT NULL OR %2$I IS NOT NULL)', shadow, attname), ' OR '))
    INTO assignments, unfilled
    FROM unnest(columns) attname, snowflake_internal.scaffold_name(attname, attname) shadow;

    -- Asked in every batch, and under the lock, because a backfill can outlast a deployment.
    EXECUTE snowflake_internal.lock_statement(rel, 'ROW EXCLUSIVE');
    modes := ARRAY(SELECT enabled FROM snowflake_internal.update_reactions(rel));
    IF 'A' = ANY (modes) OR modes @> '{O,R}' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot backfill %s without firing its triggers or rules', rel),
            HINT = 'snowflake_convert_plan names them.';
    ELSIF 'O' = ANY (modes) AND NOT is_replica THEN
        -- Supabase allows this statement, but not set_config().
        SET LOCAL session_replication_role = replica;
    ELSIF 'R' = ANY (modes) AND is_replica THEN
        SET LOCAL session_replication_role = origin;
    END IF;

    filled_rows := snowflake_internal.query_value(format(
        'WITH filled AS (UPDATE ONLY %s SET %s WHERE ctid OPERATOR(pg_catalog.=) ANY ('
        'ARRAY(SELECT ctid %s LIMIT %s FOR NO KEY UPDATE SKIP LOCKED)) RETURNING 1) SELECT pg_catalog.count(*) FROM filled',
        rel, assignments, unfilled, max_rows), callers_path);
    is_complete := snowflake_internal.query_value(format('SELECT NOT EXISTS (SELECT %s)', unfilled), callers_path);
EXCEPTION WHEN lock_not_available THEN
    filled_rows := 0;
    is_complete := false;
END
$$;

-- A backfill goes through the pages that are left, and round again for those with locked rows. A
-- writer may have to wait for one batch, so the number of pages is adjusted to take under 100 ms.
CREATE OR REPLACE FUNCTION snowflake_internal.fill_batch(
    rel regclass, columns name[], total bigint, callers_path text,
    INOUT pages_left int8multirange, INOUT next_page bigint, INOUT batch_pages integer, OUT filled_rows integer)
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
DECLARE
    max_rows CONSTANT integer := (snowflake_internal.pacing()).batch_size;
    reports CONSTANT integer := CASE WHEN total > 100000 THEN 100 ELSE 10 END;
    batch int8range;
    started timestamptz;
    is_complete boolean;
    done bigint := snowflake_internal.pages_done(total, pages_left);
BEGIN
    IF next_page >= upper(pages_left) THEN
        RAISE NOTICE 'backfill of %: waiting for locked rows', rel;
        PERFORM snowflake_internal.show_progress(rel, total, pages_left, 'waits for locked rows'), pg_sleep(1);
        next_page := 0;
    END IF;
    PERFORM snowflake_internal.show_progress(rel, total, pages_left, 'fills');
    batch := (SELECT min_range FROM unnest(pages_left - int8multirange(int8range(0, next_page))) min_range
              ORDER BY 1 LIMIT 1);
    batch := batch * int8range(NULL, lower(batch) + batch_pages);

    started := clock_timestamp();
    SELECT * INTO filled_rows, is_complete FROM snowflake_internal.fill_pages(rel, columns, batch, max_rows, callers_path);
    next_page := CASE WHEN filled_rows = max_rows THEN lower(batch) ELSE upper(batch) END;
    IF is_complete THEN
        pages_left := pages_left - int8multirange(batch);
        IF snowflake_internal.pages_done(total, pages_left) * reports / total > done * reports / total THEN
            done := snowflake_internal.pages_done(total, pages_left);
            RAISE NOTICE 'backfill of %: % of % pages (% %%)', rel, done, total, done * 100 / total;
        END IF;
    END IF;
    batch_pages := CASE WHEN clock_timestamp() - started > '100 ms' OR filled_rows = max_rows THEN greatest(batch_pages / 2, 1)
                        WHEN clock_timestamp() - started < '40 ms' THEN least(batch_pages * 2, greatest(64, max_rows / 100))
                        ELSE batch_pages END;
END
$$;

-- Fills a table's shadows in batches. A procedure that commits can have no SET clause. Rows on later
-- pages were written by the copier.
CREATE OR REPLACE PROCEDURE snowflake_internal.fill_table(target regclass, columns name[], callers_path text)
    LANGUAGE plpgsql
AS $$
DECLARE
    -- A partition may have been dropped while it waited for its turn.
    total CONSTANT bigint := coalesce(pg_catalog.pg_relation_size(target), 0)
        OPERATOR(pg_catalog./) pg_catalog.current_setting('block_size')::bigint;
    pages_left pg_catalog.int8multirange := pg_catalog.int8multirange(pg_catalog.int8range(0, total));
    next_page bigint := 0;
    batch_pages integer := 4;
    filled_rows integer;
BEGIN
    WHILE NOT pg_catalog.isempty(pages_left) LOOP
        WHILE snowflake_internal.is_lag_too_great() LOOP
            PERFORM snowflake_internal.show_progress(target, total, pages_left, 'waits for standbys'), pg_catalog.pg_sleep(0.1);
            COMMIT AND CHAIN;
        END LOOP;
        SELECT * INTO pages_left, next_page, batch_pages, filled_rows
        FROM snowflake_internal.fill_batch(target, columns, total, callers_path, pages_left, next_page, batch_pages);
        COMMIT AND CHAIN;
        PERFORM snowflake_internal.show_progress(target, total, pages_left, 'fills');
        PERFORM pg_catalog.pg_sleep_for(pause) FROM snowflake_internal.pacing() WHERE filled_rows OPERATOR(pg_catalog.>) 0;
    END LOOP;
END
$$;
