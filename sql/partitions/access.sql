-- A query that names a partition obeys only that partition's own privileges and policies.

-- The statements that give a partition the row-level security of the tables above it. Without a
-- policy, that hides every row.
CREATE OR REPLACE FUNCTION snowflake_internal.securing_statements(part regclass) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT array_agg(DISTINCT format('ALTER TABLE %s %s ROW LEVEL SECURITY', snowflake_internal.full_name(part), change))
    FROM pg_class own, pg_partition_ancestors(part) JOIN pg_class above ON above.oid = relid,
         LATERAL (VALUES ('ENABLE', above.relrowsecurity > own.relrowsecurity),
                         ('FORCE', above.relforcerowsecurity > own.relforcerowsecurity)) c (change, is_needed)
    WHERE own.oid = part AND is_needed
$$;

-- The statements that leave no role more access through a partition than through any table above
-- it. They only take away.
CREATE OR REPLACE FUNCTION snowflake_internal.closing_statements(part regclass) RETURNS text[]
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    above CONSTANT oid[] := ARRAY(SELECT relid FROM pg_partition_ancestors(part) OFFSET 1);
    own CONSTANT pg_class := c FROM pg_class c WHERE oid = part;
    qualified CONSTANT text := snowflake_internal.full_name(part);
    statements text[];
BEGIN
    statements := ARRAY(
        SELECT format('ALTER TABLE %s OWNER TO %s', qualified, relowner::regrole) FROM pg_class
        WHERE oid = above[1] AND NOT pg_has_role(own.relowner, relowner, 'MEMBER'));
    statements := snowflake_internal.securing_statements(part) || statements;
    statements := statements || ARRAY(
        -- Revoking on a table covers its columns. What another role granted goes with that role's right.
        SELECT format('REVOKE %s ON %s FROM %s CASCADE',
                      string_agg(DISTINCT privilege_type, ', '), qualified,
                      coalesce(nullif(holder, 0)::regrole::text, 'PUBLIC'))
        FROM (SELECT NULL, coalesce(own.relacl, acldefault('r', own.relowner))
              UNION ALL SELECT attname::text, attacl FROM pg_attribute WHERE attrelid = part AND NOT attisdropped) a (col, acl),
             aclexplode(acl), coalesce(nullif(grantor, own.relowner), grantee) holder,
             concat(privilege_type, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END) privilege, unnest(above) parent
        WHERE NOT CASE WHEN col IS NULL THEN has_table_privilege(grantee, parent, privilege)
                       ELSE has_column_privilege(grantee, parent, col, privilege) END
        GROUP BY holder ORDER BY 1);
    -- Printing a policy locks its table, so only look if there is one.
    IF EXISTS (SELECT FROM pg_policy WHERE polrelid = part) THEN
        statements := statements || ARRAY(
            WITH policy AS (
                SELECT polrelid, polname, polpermissive, replace(
                           (polpermissive, polcmd, polroles, pg_get_expr(polqual, polrelid),
                            pg_get_expr(polwithcheck, polrelid))::text, relname || '.', '') AS rule
                FROM pg_policy JOIN pg_class c ON c.oid = polrelid WHERE polrelid = ANY (above || part::oid))
            SELECT DISTINCT format('DROP POLICY %I ON %s', polname, qualified) FROM policy mine, pg_class parent
            WHERE polrelid = part AND polpermissive AND parent.oid = ANY (above) AND relrowsecurity
              AND (rule NOT IN (SELECT rule FROM policy WHERE polrelid = parent.oid) OR EXISTS (
                       SELECT rule FROM policy WHERE polrelid = parent.oid AND NOT polpermissive
                       EXCEPT SELECT rule FROM policy WHERE polrelid = part)));
    END IF;
    RETURN statements;
END
$$;

-- Those that lack row-level security, which a table above got after them. Maintenance leaves their
-- privileges alone, since a grant on one partition may be meant.
CREATE OR REPLACE FUNCTION snowflake_internal.unsecured_partitions(tbl regclass) RETURNS TABLE (part regclass, ids numrange)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH relative AS (SELECT * FROM pg_class WHERE oid IN (SELECT unnest(snowflake_internal.relatives(tbl))))
    SELECT oid, ids FROM relative LEFT JOIN snowflake_internal.partition_ranges(tbl) ON part = oid
    WHERE EXISTS (SELECT FROM relative WHERE relrowsecurity)
      AND relkind <> 'f' AND snowflake_internal.securing_statements(oid) IS NOT NULL
    ORDER BY ids, oid
$$;
