-- The statements that recreate each kind of dependant. Each array may hold NULLs, which stand for
-- nothing to do.

-- A materialized view is left empty, so that its owner, and not the caller, runs its query.
CREATE OR REPLACE FUNCTION snowflake_internal.view_definition(rel regclass) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[
            concat('CREATE ', CASE relpersistence WHEN 't' THEN 'TEMPORARY ' END, kind, ' ', rel,
                   ' USING ' || (SELECT quote_ident(amname) FROM pg_am WHERE oid = relam),
                   ' WITH (' || nullif(concat_ws(', ', snowflake_internal.option_list(reloptions), (
                       SELECT snowflake_internal.option_list(toast.reloptions, 'toast.')
                       FROM pg_class toast WHERE toast.oid = c.reltoastrelid)), '') || ')',
                   ' TABLESPACE ' || (SELECT quote_ident(spcname) FROM pg_tablespace WHERE oid = reltablespace),
                   ' AS', rtrim(pg_get_viewdef(rel), ';'), CASE relkind WHEN 'm' THEN ' WITH NO DATA' END),
            'REVOKE ALL ON ' || rel || ' FROM ' || by_default,
            CASE WHEN pg_get_userbyid(relowner) <> current_user
                 THEN format('ALTER %s %s OWNER TO %s', kind, rel, relowner::regrole) END,
            CASE WHEN acl IS NOT NULL THEN format('REVOKE ALL ON %s FROM %s', rel, relowner::regrole) END]
        || snowflake_internal.grant_statements(rel, NULL, acl)
        || snowflake_internal.column_statements(rel)
        || ARRAY(SELECT format('ALTER VIEW %s ALTER COLUMN %I SET DEFAULT %s', rel, attname, pg_get_expr(adbin, adrelid))
                 FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) WHERE adrelid = rel)
        || snowflake_internal.comment_statements('pg_class', rel) || snowflake_internal.extension_statements('pg_class', rel)
        || ARRAY(SELECT unnest(ARRAY[pg_get_indexdef(i.oid), 'ALTER INDEX ' || i.oid::regclass || ' SET TABLESPACE ' || (
                                         SELECT quote_ident(spcname) FROM pg_tablespace WHERE oid = i.reltablespace)]
                               || snowflake_internal.index_properties(i.oid))
                 FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = rel AND indisvalid)
        || ARRAY(SELECT unnest(pg_get_statisticsobjdef(oid) || snowflake_internal.statistics_properties(oid))
                 FROM pg_statistic_ext WHERE stxrelid = rel)
    FROM pg_class c, LATERAL (
        -- The caller's default privileges would open the new view to roles that the old one kept out.
        SELECT string_agg(DISTINCT snowflake_internal.role_name(grantee), ', ') AS by_default
        FROM pg_default_acl, aclexplode(defaclacl)
        WHERE pg_get_userbyid(defaclrole) = current_user AND defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace)
    ) defaults, LATERAL (
        SELECT CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END AS kind,
               coalesce(relacl, CASE WHEN by_default IS NOT NULL THEN acldefault('r', relowner) END) AS acl
    ) derived
    WHERE c.oid = rel
$$;

-- When a trigger or rule fires, as SQL says it. NULL for the state that a new trigger or rule has
-- anyway.
CREATE OR REPLACE FUNCTION snowflake_internal.firing_clause(enabled "char") RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE enabled WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS' END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.rule_definition(rule oid) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[rtrim(pg_get_ruledef(oid), ';'),
                 'ALTER TABLE ' || ev_class::regclass || ' ' || snowflake_internal.firing_clause(ev_enabled)
                     || ' RULE ' || quote_ident(rulename)]
        || snowflake_internal.comment_statements('pg_rewrite', oid)
    FROM pg_rewrite WHERE oid = rule
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.policy_definition(policy oid) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s', polname, polrelid::regclass,
                  CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
                  CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE'
                              WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
                  (SELECT string_agg(snowflake_internal.role_name(role), ', ') FROM unnest(polroles) role),
                  ' USING (' || pg_get_expr(polqual, polrelid) || ')',
                  ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
        || snowflake_internal.comment_statements('pg_policy', oid)
    FROM pg_policy WHERE oid = policy
$$;

-- Each partition's copy has a state and a comment of its own.
CREATE OR REPLACE FUNCTION snowflake_internal.trigger_definition(trigger_id oid) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT pg_get_triggerdef(original.oid) || ARRAY(
        SELECT unnest('ALTER TABLE ONLY ' || t.tgrelid::regclass || ' '
                      || snowflake_internal.firing_clause(t.tgenabled) || ' TRIGGER ' || quote_ident(t.tgname)
                      || snowflake_internal.comment_statements('pg_trigger', t.oid)
                      || snowflake_internal.extension_statements('pg_trigger', t.oid)
                      || snowflake_internal.comment_statements('pg_constraint', t.tgconstraint))
        FROM (SELECT original.tgrelid UNION SELECT relid FROM pg_partition_tree(original.tgrelid)) tree (rel)
        JOIN pg_trigger t ON (t.tgrelid, t.tgname) = (rel, original.tgname)
        WHERE t.oid = original.oid OR t.tgparentid <> 0)
    FROM pg_trigger original WHERE oid = trigger_id
$$;
