-- Where following a table could lose a row, and we can tell.

-- Refuses where this session would not see the writers, or their rows.
CREATE OR REPLACE FUNCTION snowflake_internal.refuse_unseen_rows(tbl regclass, tables oid[])
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    isolation CONSTANT text := current_setting('transaction_isolation');
    remote CONSTANT text := min(format('%s %s', rel::regclass, what)) FROM (
        SELECT oid, 'is a foreign table' FROM pg_class WHERE relkind = 'f'
        UNION ALL SELECT srrelid, 'is written by a subscription' FROM pg_subscription_rel
        UNION ALL SELECT rel, 'is managed by Citus' FROM snowflake_internal.citus_tables()
    ) remotes (rel, what) WHERE rel = ANY (tables);
    parent CONSTANT regclass := relid FROM pg_partition_ancestors(tbl) WHERE relid <> tbl
        AND snowflake_internal.draws_ids(relid, snowflake_internal.partition_key(relid)) LIMIT 1;
BEGIN
    -- A newer parent may have taken the table's name. PostgreSQL would not look up NULL::name again.
    IF EXISTS (SELECT FROM pg_inherits WHERE inhrelid = tbl AND inhparent > inhrelid) THEN
        DISCARD PLANS;
    END IF;
    IF pg_is_in_recovery() THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'cannot follow a table on a standby',
            HINT = 'Connect to the primary, which knows who is writing.';
    ELSIF isolation IN ('repeatable read', 'serializable') THEN
        RAISE feature_not_supported USING
            MESSAGE = 'cannot follow a table at the isolation level ' || isolation,
            DETAIL = 'The transaction''s snapshot would hide the rows that are waited for.',
            HINT = 'Use READ COMMITTED.';
    ELSIF remote IS NOT NULL THEN
        RAISE feature_not_supported USING
            MESSAGE = 'cannot follow rows from another server: ' || remote,
            HINT = 'Follow an ordinary table, on the server that generates its IDs.';
    ELSIF parent IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot follow %s, because new IDs go to other partitions of %s', tbl, parent),
            HINT = 'Follow that table. If your statement already names it, run it again.';
    END IF;
END
$$;

-- Given the table, pg_get_expr would lock it. Without it, it fails for a generated column.
CREATE OR REPLACE FUNCTION snowflake_internal.draws_ids(tbl oid, col name) RETURNS boolean
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN count(*) > 0 FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE (attrelid, attname) = (tbl, col) AND CASE attgenerated WHEN '' THEN pg_get_expr(adbin, 0) END
        IN ('@extschema@.snowflake_next()'::regprocedure::text,
            '@extschema@.snowflake_nextval()'::regprocedure::text);
END
$$;

-- A relative with no default is harmless, since an insert into it must supply the ID.
CREATE OR REPLACE FUNCTION snowflake_internal.refuse_other_keys(tbl regclass, tables oid[], col name)
    RETURNS void LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    stray CONSTANT regclass := attrelid FROM pg_attribute
        WHERE attrelid = ANY (tables) AND attname = col
          AND (attrelid = tbl OR atthasdef OR attidentity <> '')
          AND NOT snowflake_internal.draws_ids(attrelid, col)
        ORDER BY attrelid <> tbl, attrelid LIMIT 1;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
                   WHERE (attrelid, attname) = (tbl, col) AND 'bigint'::regtype IN (t.oid, typbasetype))
    THEN
        RAISE datatype_mismatch USING MESSAGE = format('column %s.%I is not a bigint', tbl, col),
            HINT = 'Pass a column that holds snowflake IDs as "col".';
    ELSIF stray IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the default of column %s.%I is not snowflake_next()', stray, col),
            DETAIL = 'Only an ID that is generated during its INSERT can be waited for.',
            HINT = 'Give the column that default and let it apply, or pass another column as "col".';
    END IF;
END
$$;
