-- Some hosts allow the setting through a hook, which has_parameter_privilege() knows nothing of.
CREATE OR REPLACE FUNCTION snowflake_internal.may_act_as_replica() RETURNS boolean
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    SET LOCAL session_replication_role = replica;
    RAISE SQLSTATE 'SF001';  -- to undo it
EXCEPTION WHEN SQLSTATE 'SF001' OR insufficient_privilege THEN
    RETURN SQLSTATE = 'SF001';
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.online_trigger_obstacles(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (object text, problem text, hint text)
    LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
    WITH shadow AS (SELECT * FROM snowflake_internal.shadows(scope) WHERE is_narrow),
    reaction AS (
        SELECT r.*, bool_or(enabled = 'O') OVER (PARTITION BY rel) AS needs_replica_role
        FROM (SELECT DISTINCT rel FROM shadow WHERE NOT is_proved) tables, snowflake_internal.update_reactions(rel) r
    ),
    users_trigger AS (
        SELECT t.*, copier, pg_describe_object(t.tableoid, t.oid, 0) AS object
        FROM shadow JOIN pg_trigger t ON tgrelid = rel
        WHERE tgenabled <> 'D' AND NOT tgisinternal AND NOT snowflake_internal.is_scaffolding(rel, t.tableoid, t.oid)
    )
    SELECT object, 'would fire for the backfill, even in the replica role', 'Disable it, or enable it in the usual way.'
    FROM reaction WHERE enabled = 'A' OR enabled = 'R' AND needs_replica_role
    UNION ALL
    SELECT object, 'would fire for the backfill, because this role may not set session_replication_role',
           format('As a superuser, run: GRANT SET ON PARAMETER session_replication_role TO %I', current_user)
    FROM reaction WHERE enabled = 'O' AND NOT (SELECT snowflake_internal.may_act_as_replica())
    UNION ALL
    -- The bits are those of ROW and BEFORE, and of INSERT or UPDATE.
    SELECT object, 'could change the key after it has been copied, because its name sorts last',
           'Rename it, starting with a letter from a to z.'
    FROM users_trigger WHERE tgtype & 3 = 3 AND tgtype & 20 <> 0 AND tgname > copier
$$;
