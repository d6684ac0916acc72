-- Statements that give a recreated object what the old one had. Each array may hold NULLs, which
-- stand for nothing to do.

-- Restores the comments and security labels of an object and its columns.
CREATE OR REPLACE FUNCTION snowflake_internal.comment_statements(classid regclass, objid oid) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT format('%s ON %s %s IS %L', command,
                      CASE WHEN objsubid > 0 THEN 'COLUMN' WHEN type = 'table constraint' THEN 'CONSTRAINT'
                           WHEN type = 'statistics object' THEN 'STATISTICS' ELSE upper(type COLLATE "C") END,
                      identity, remark)
        FROM (SELECT 'COMMENT', objsubid, description FROM pg_description WHERE (classoid, objoid) = (classid, objid)
              UNION ALL
              SELECT format('SECURITY LABEL FOR %I', provider), objsubid, label FROM pg_seclabel
              WHERE (classoid, objoid) = (classid, objid)) remarks (command, objsubid, remark),
             pg_identify_object(classid, objid, objsubid)
        ORDER BY objsubid, command)
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.extension_statements(object_class regclass, object_id oid) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT format('ALTER %s %s DEPENDS ON EXTENSION %I', upper(type COLLATE "C"), identity, extname)
                 FROM pg_depend JOIN pg_extension e ON e.oid = refobjid, pg_identify_object(classid, objid, 0)
                 WHERE (classid, objid, deptype) = (object_class, object_id, 'x'))
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.role_name(role oid) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END
$$;

-- Grants what `acl` holds on a relation, or on its column `col` if that isn't NULL. A right that was
-- passed on is granted by the same role again, so that revoking still cascades.
CREATE OR REPLACE FUNCTION snowflake_internal.grant_statements(rel regclass, col name, acl aclitem[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT statement FROM (
            SELECT min(n) AS place, grantor, format('GRANT %s ON %s TO %s%s',
                       string_agg(privilege_type || coalesce(' (' || quote_ident(col) || ')', ''), ', ' ORDER BY n),
                       rel, snowflake_internal.role_name(grantee), CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
            FROM aclexplode(acl) WITH ORDINALITY item (grantor, grantee, privilege_type, is_grantable, n)
            GROUP BY grantor, grantee, is_grantable
        ) granted (place, grantor, command), pg_class c, unnest(CASE grantor WHEN relowner THEN ARRAY[command] ELSE ARRAY[
            format('SET LOCAL ROLE %s', grantor::regrole), command, format('SET LOCAL ROLE %I', current_setting('role'))
        ] END) WITH ORDINALITY statements (statement, part)
        WHERE c.oid = rel ORDER BY place, part)
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.option_list(options text[], prefix text DEFAULT '') RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ') FROM pg_options_to_table(options)
$$;

-- Restores the settings and grants of a relation's columns.
CREATE OR REPLACE FUNCTION snowflake_internal.column_statements(rel regclass) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT statement FROM pg_attribute JOIN pg_type t ON t.oid = atttypid,
        format('ALTER TABLE ONLY %s ALTER COLUMN %I SET ', rel, attname) command,
        unnest(ARRAY[
            command || 'STATISTICS ' || nullif(attstattarget, -1),
            -- PostgreSQL reserves this option for the column's version, and pg_dump leaves it out too.
            command || '(' || snowflake_internal.option_list(
                ARRAY(SELECT o FROM unnest(attoptions) o WHERE NOT starts_with(o, 'pg_attver='))) || ')',
            command || 'STORAGE ' || CASE nullif(attstorage, typstorage)
                WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' WHEN 'x' THEN 'EXTENDED' END,
            command || 'COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END
        ] || snowflake_internal.grant_statements(rel, attname, attacl)) WITH ORDINALITY statements (statement, part)
        WHERE attrelid = rel AND attnum > 0 ORDER BY attnum, part)
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.index_targets(index regclass) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT format('ALTER INDEX %s ALTER COLUMN %s SET STATISTICS %s', index, attnum, attstattarget)
                 FROM pg_attribute WHERE attrelid = index AND attstattarget >= 0 ORDER BY attnum)
$$;

-- Restores all that pg_get_indexdef leaves out, apart from the tablespace.
CREATE OR REPLACE FUNCTION snowflake_internal.index_properties(index regclass) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[CASE WHEN indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I', indrelid::regclass, relname) END,
                 CASE WHEN indisreplident
                      THEN format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', indrelid::regclass, relname) END]
        || snowflake_internal.index_targets(index) || snowflake_internal.extension_statements('pg_class', index)
        || snowflake_internal.comment_statements('pg_class', index)
    FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indexrelid = index
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.statistics_properties(statistics oid) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[command || 'SET STATISTICS ' || nullif(stxstattarget, -1), command || 'OWNER TO ' || stxowner::regrole]
        || snowflake_internal.comment_statements('pg_statistic_ext', oid)
    FROM pg_statistic_ext, format('ALTER STATISTICS %s.%I ', stxnamespace::regnamespace, stxname) command
    WHERE oid = statistics
$$;
