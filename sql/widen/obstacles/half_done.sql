-- Partitions that are half detached, and foreign keys that are disabled.
CREATE OR REPLACE FUNCTION snowflake_internal.find_half_done(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'error', 'table ' || rel, format('%s is being detached from %s.', rel, inhparent::regclass),
           format('Wait for that to end, or run: ALTER TABLE %s DETACH PARTITION %s FINALIZE', inhparent::regclass, rel)
    FROM unnest(scope) JOIN pg_inherits ON inhrelid = rel WHERE inhdetachpending
    UNION
    SELECT 'error', object,
           format('%s has triggers on %s that only a superuser could disable again.', object, rel), 'Convert as a superuser.'
    FROM snowflake_internal.switched_constraint_triggers(ARRAY(SELECT rel FROM unnest(scope))),
         snowflake_internal.describe_object('pg_constraint'::regclass, root_constraint) object
    WHERE current_setting('is_superuser') = 'off'
      AND root_constraint IN (SELECT objid FROM snowflake_internal.users_of_narrow(scope) WHERE classid = 'pg_constraint'::regclass)
$$;
