-- A constraint that is made again gets new triggers, with new names, and all enabled.

-- `duty` stays the same when the constraint is made again.
CREATE OR REPLACE FUNCTION snowflake_internal.constraint_triggers(rel regclass)
    RETURNS TABLE (trigger_name name, enabled "char", root_constraint oid, duty text)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 5 SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE line (tgname, tgenabled, work, constraint_id) AS (
        SELECT tgname, tgenabled, format('%s for event %s', tgfoid::regproc, tgtype), tgconstraint
        FROM pg_trigger WHERE tgrelid = rel AND tgisinternal
        UNION ALL
        SELECT tgname, tgenabled, work, conparentid FROM line JOIN pg_constraint ON oid = constraint_id
    )
    SELECT tgname, tgenabled, oid, format('%s of %I on %s', work, conname, conrelid::regclass)
    FROM line JOIN pg_constraint ON oid = constraint_id WHERE conparentid = 0
$$;

-- The triggers of constraints that are disabled, or enabled in an unusual way.
CREATE OR REPLACE FUNCTION snowflake_internal.switched_constraint_triggers(rels regclass[])
    RETURNS TABLE (rel regclass, enabled "char", root_constraint oid, duty text)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT rel, enabled, root_constraint, duty
    FROM (SELECT DISTINCT tgrelid FROM pg_trigger WHERE tgrelid = ANY (rels::oid[]) AND tgisinternal AND tgenabled <> 'O') tables (rel),
         snowflake_internal.constraint_triggers(rel)
    WHERE enabled <> 'O'
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.switch_constraint_trigger(rel regclass, wanted_duty text, wanted "char", path text) RETURNS void
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
    SELECT snowflake_internal.run(
        format('ALTER TABLE ONLY %s %s TRIGGER %I', rel, snowflake_internal.firing_clause(wanted), trigger_name), path)
    FROM snowflake_internal.constraint_triggers(rel) WHERE duty = wanted_duty AND enabled <> wanted
$$;

-- Restores the state and the order of the triggers that enforce constraints.
CREATE OR REPLACE FUNCTION snowflake_internal.constraint_trigger_statements(rels regclass[]) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT format('SELECT snowflake_internal.switch_constraint_trigger(%L, %L, %L, pg_catalog.current_setting(''search_path''))',
                      rel, duty, enabled)
        FROM snowflake_internal.switched_constraint_triggers(rels) ORDER BY rel, duty
    ) || ARRAY(
        SELECT format('SELECT snowflake_internal.order_foreign_keys(%L, %L, pg_catalog.current_setting(''search_path''))',
                      root, array_agg(foreign_key ORDER BY first_name))
        FROM (SELECT coalesce(pg_partition_root(rel), rel) FROM unnest(rels) rel
              EXCEPT SELECT rel FROM snowflake_internal.citus_tables()) roots (root),
        LATERAL (SELECT foreign_key, min(trigger_name::text) AS first_name
                 FROM snowflake_internal.action_triggers(root) GROUP BY foreign_key) keys
        GROUP BY root HAVING count(*) > 1 ORDER BY root)
$$;
