CREATE OR REPLACE FUNCTION snowflake_internal.online_rights_obstacles(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (object text, problem text, hint text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH widened AS (
        SELECT c.*, c.oid::regclass AS rel FROM pg_class c WHERE c.oid IN (SELECT rel FROM unnest(scope) WHERE is_narrow)
    ),
    remade AS (SELECT * FROM pg_constraint WHERE oid IN (SELECT constraint_id FROM snowflake_internal.remade_constraints(scope)))
    SELECT 'table ' || rel, 'has row-level security that would hide rows from the backfill',
           'Convert as a role with BYPASSRLS.'
    FROM widened WHERE row_security_active(rel)
    UNION ALL
    -- An owner can revoke its own rights, as on a table that is only ever added to.
    SELECT 'table ' || rel, format('does not grant role %I the privilege %s, which the backfill needs', current_user, needed),
           'Grant it for the time of the conversion.'
    FROM widened, unnest('{SELECT,UPDATE}'::text[]) needed
    WHERE pg_has_role(relowner, 'USAGE') AND NOT has_table_privilege(rel, needed)
    UNION ALL
    SELECT 'schema ' || relnamespace::regnamespace, format('does not let role %s create objects', relowner::regrole),
           'Grant CREATE on it for the time of the conversion.'
    FROM widened WHERE NOT has_schema_privilege(relowner, relnamespace, 'CREATE') AND current_setting('is_superuser') = 'off'
    UNION ALL
    SELECT 'table ' || c.oid::regclass, format('has a foreign key to recreate, and belongs to role %s', relowner::regrole),
           'Convert as a member of that role.'
    FROM pg_class c WHERE c.oid IN (SELECT unnest(ARRAY[conrelid, confrelid]) FROM remade EXCEPT SELECT rel FROM widened)
      AND NOT pg_has_role(relowner, 'USAGE')
    UNION ALL
    SELECT 'sequence ' || seq, format('must be widened, and belongs to role %s', relowner::regrole),
           'Convert as a member of that role.'
    FROM snowflake_internal.widened_sequences(scope) seq JOIN pg_class c ON c.oid = seq
    WHERE NOT pg_has_role(relowner, 'USAGE')
    UNION ALL
    SELECT label, format('has privileges that role %s granted', grantor::regrole), 'Convert as a member of that role.'
    FROM (SELECT DISTINCT rel FROM widened) tables JOIN pg_attribute ON attrelid = rel, aclexplode(attacl),
         snowflake_internal.column_label(rel, attname) label
    WHERE NOT pg_has_role(session_user, grantor, 'MEMBER')
$$;
