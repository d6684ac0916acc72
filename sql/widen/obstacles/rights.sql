-- What the caller may not change.

CREATE OR REPLACE FUNCTION snowflake_internal.find_missing_right(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH dependant AS MATERIALIZED (
        SELECT * FROM snowflake_internal.dependants(scope) JOIN pg_class c ON c.oid = rel
        WHERE pg_has_role(relowner, 'USAGE') AND NOT (SELECT rolsuper FROM pg_roles WHERE rolname = current_user)
    )
    SELECT 'error', object, format('%s cannot be recreated: %s.', object, reason),
           'Grant that privilege, or convert as a superuser.'
    FROM (
        SELECT object, format('role %I may not create in schema %s', role, relnamespace::regnamespace)
        FROM dependant, unnest(ARRAY[current_user, pg_get_userbyid(relowner)]) role
        WHERE kind LIKE '%view' AND relpersistence <> 't' AND NOT has_schema_privilege(role, relnamespace, 'CREATE')
        UNION
        SELECT object, format('role %s granted privileges on it, and you are not a member of that role', grantor::regrole)
        FROM dependant, LATERAL (SELECT relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = rel) acls (acl),
             aclexplode(acl)
        WHERE kind LIKE '%view' AND NOT pg_has_role(session_user, grantor, 'MEMBER')
        UNION
        SELECT object, format('you may not execute %s', tgfoid::regprocedure)
        FROM dependant JOIN pg_trigger t ON t.oid = objid
        WHERE kind = 'trigger' AND NOT has_function_privilege(tgfoid, 'EXECUTE')
    ) missing (object, reason)
    UNION
    SELECT 'error', pg_describe_object(c.tableoid, c.oid, 0),
           format('%s belongs to role %s.', c.oid::regclass, relowner::regrole),
           'Convert as a member of that role, or as a superuser.'
    FROM pg_class c
    WHERE c.oid IN (SELECT rel FROM unnest(scope) WHERE is_key OR is_narrow
                    UNION SELECT rel FROM snowflake_internal.dependants(scope))
      AND NOT pg_has_role(relowner, 'USAGE')
    UNION
    -- Only a function's owner can make open sessions compile it again.
    SELECT 'warning', object,
           format('%s belongs to role %s, and may fail in sessions that have already run it.', object, proowner::regrole),
           'Convert as a member of that role, or recycle the connections afterwards.'
    FROM snowflake_internal.stale_functions(scope) fn JOIN pg_proc p ON p.oid = fn,
         snowflake_internal.describe_object(p.tableoid, p.oid) object
    WHERE NOT (pg_has_role(proowner, 'USAGE') AND has_schema_privilege(pronamespace, 'USAGE'))
$$;
