-- The foreign keys to a table act in the order of their triggers' names, and a DELETE may need one's
-- cascade to come before another's check. The names hold OIDs, so a key that is made again would
-- come last. Renaming the triggers restores the order, and needs no lock on the other keys' tables.

-- The triggers of the foreign keys that refer to a table or its partitions. Renaming one renames the
-- partitions' copies too.
CREATE OR REPLACE FUNCTION snowflake_internal.action_triggers(root regclass)
    RETURNS TABLE (rel regclass, trigger_id oid, trigger_name name, foreign_key text)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
    SELECT member, t.oid, tgname, format('%I ON %s', conname, coalesce(pg_partition_root(conrelid), conrelid::regclass))
    FROM snowflake_internal.with_partitions(root) JOIN pg_trigger t ON tgrelid = member
    JOIN pg_constraint k ON k.oid = tgconstraint
    WHERE contype = 'f' AND tgparentid = 0 AND starts_with(tgname, 'RI_ConstraintTrigger_a_')
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.order_foreign_keys(root regclass, wanted text[], path text) RETURNS void
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
AS $$
    WITH action AS MATERIALIZED (
        SELECT *, array_position(wanted, foreign_key) AS place,
               lag(array_position(wanted, foreign_key)) OVER (ORDER BY trigger_name) AS place_before
        FROM snowflake_internal.action_triggers(root)
    )
    -- The zeros put these before the triggers of any key that is added later.
    SELECT count(snowflake_internal.run(format('ALTER TRIGGER %I ON %s RENAME TO %I', trigger_name, rel, new_name), path))
    FROM action, format('RI_ConstraintTrigger_a_%s_%s', to_char(place, 'FM0000000'), trigger_id) new_name
    WHERE new_name <> trigger_name AND EXISTS (SELECT FROM action WHERE place < place_before)
$$;
