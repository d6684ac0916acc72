-- What PostgreSQL won't let a column change its type under, and a conversion carries across.

-- Everything that depends on a narrow column, or on a view that does, however indirectly. A view
-- appears as its _RETURN rule. `used` is the column or view, and `depth` counts the views between.
CREATE OR REPLACE FUNCTION snowflake_internal.users_of_narrow(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (classid regclass, objid oid, objsubid integer, used text, used_view regclass, depth integer)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE reached (classid, objid, objsubid, used, used_view, depth) AS (
        SELECT d.classid, d.objid, d.objsubid, label, NULL::oid, 0 FROM unnest(scope), LATERAL (
            SELECT * FROM pg_depend
            WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, attnum) OFFSET 0
        ) direct, LATERAL (
            SELECT direct.classid, direct.objid, direct.objsubid
            UNION ALL
            -- Such as a rule with ON CONFLICT ON CONSTRAINT.
            SELECT classid, objid, objsubid FROM pg_depend
            WHERE direct.classid = 'pg_constraint'::regclass
              AND (refclassid, refobjid, deptype) = (direct.classid, direct.objid, 'n')
        ) d
        WHERE is_narrow AND (d.classid, d.objid, d.objsubid) NOT IN (
            SELECT * FROM snowflake_internal.scaffolding(ARRAY(SELECT rel FROM unnest(scope))))
        UNION
        SELECT d.classid, d.objid, d.objsubid, v.name, v.oid, depth + 1 FROM reached r, LATERAL (
            SELECT c.oid, c.oid::regclass::text AS name, c.reltype, t.typarray
            FROM pg_rewrite w JOIN pg_class c ON c.oid = ev_class JOIN pg_type t ON t.oid = c.reltype
            WHERE (r.classid, r.objid, rulename) = ('pg_rewrite'::regclass, w.oid, '_RETURN') OFFSET 0
        ) v, LATERAL (
            SELECT * FROM pg_depend WHERE (refclassid, refobjid) = ('pg_class'::regclass, v.oid)
            UNION ALL
            SELECT * FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid IN (v.reltype, v.typarray)
        ) raw, LATERAL (
            -- A view with a column of another's row type depends on it directly, not through its rule.
            SELECT coalesce(w.tableoid, raw.classid) AS classid, coalesce(w.oid, raw.objid) AS objid,
                   CASE WHEN w.oid IS NULL THEN raw.objsubid ELSE 0 END AS objsubid
            FROM (SELECT) one LEFT JOIN pg_rewrite w
                ON (raw.classid, raw.objid, rulename) = ('pg_class'::regclass, ev_class, '_RETURN')
        ) d
        -- Views can be made to form a ring, though they can't then be read.
        WHERE raw.deptype <> 'i' AND (d.classid, d.objid) <> (r.classid, r.objid) AND depth < 1000
    )
    SELECT classid, objid, objsubid, used, used_view, max(depth) FROM reached GROUP BY 1, 2, 3, 4, 5
$$;

-- The objects to drop and recreate. Create them by rising `place`, and drop them by falling. `kind` is
-- view, materialized view, rule, policy or trigger. `rel` is the view itself, or the relation that the
-- object is on: lock it first. `objid` is the row in pg_rewrite, pg_policy or pg_trigger. This reads
-- only the catalogs, and locks nothing.
CREATE OR REPLACE FUNCTION snowflake_internal.dependants(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (place integer, kind text, object text, rel regclass, name name, objid oid)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT row_number() OVER (ORDER BY kind NOT LIKE '%view', depth, rel::text COLLATE "C", kind, name)::integer,
           kind, snowflake_internal.describe_object(classid, objid), rel, name, objid
    FROM (SELECT classid, objid, max(depth) AS depth FROM snowflake_internal.users_of_narrow(scope) GROUP BY 1, 2) u,
    LATERAL (
        SELECT CASE WHEN rulename <> '_RETURN' THEN 'rule' WHEN relkind = 'm' THEN 'materialized view' ELSE 'view' END,
               ev_class, rulename
        FROM pg_rewrite w JOIN pg_class c ON c.oid = ev_class WHERE (classid, objid) = ('pg_rewrite'::regclass, w.oid)
        UNION ALL
        SELECT 'policy', polrelid, polname FROM pg_policy WHERE (classid, objid) = ('pg_policy'::regclass, oid)
        UNION ALL
        -- A partition's copy of a trigger goes and comes with the original.
        SELECT 'trigger', tgrelid, tgname FROM pg_trigger
        WHERE (classid, objid) = ('pg_trigger'::regclass, oid) AND tgparentid = 0 AND NOT tgisinternal
        OFFSET 0
    ) found (kind, rel, name)
$$;

-- A session keeps the types that a PL/pgSQL function's records and %TYPE variables had when it first
-- ran. These are the functions in which one may come from a widened column.
CREATE OR REPLACE FUNCTION snowflake_internal.stale_functions(scope snowflake_internal.scoped_column[]) RETURNS SETOF regprocedure
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    WITH changed AS MATERIALIZED (
        SELECT oid, reltype, snowflake_internal.word_of(relname) AS word FROM pg_class
        WHERE oid IN (SELECT rel FROM unnest(scope) WHERE is_narrow
                      UNION SELECT rel FROM snowflake_internal.dependants(scope) WHERE kind LIKE '%view')
    ),
    body AS MATERIALIZED (
        SELECT * FROM snowflake_internal.user_functions() WHERE language = 'plpgsql' AND EXISTS (SELECT FROM changed)
    )
    SELECT tgfoid FROM pg_trigger JOIN changed c ON c.oid = tgrelid JOIN pg_proc p ON p.oid = tgfoid
    WHERE prolang = (SELECT oid FROM pg_language WHERE lanname = 'plpgsql')
    UNION
    SELECT fn FROM body, unnest(snowflake_internal.words_of(code)) mention WHERE mention IN (SELECT word FROM changed)
    UNION
    -- A record can be filled by dynamic SQL, from a cursor or by another function.
    SELECT fn FROM body WHERE code ~ '\mrecord\M|\mcursor\M'
    UNION
    SELECT fn FROM body JOIN pg_proc p ON p.oid = fn, unnest(proargtypes::oid[] || prorettype) used JOIN pg_type t ON t.oid = used
    WHERE coalesce(nullif(typelem, 0), used) IN (SELECT reltype FROM changed) OR typname ~ '^(record$|any)' AND code ~ '[.]'
$$;

-- All the statements for the dependants, in the order of `step`. Fetch them all before running the
-- first, and run each with run_in_phase(), in one transaction. The phases are, in order:
--   drop: before the columns change;
--   recreate: after the columns and their keys are in place;
--   refresh: fills the materialized views;
--   recompile: changes nothing in a function, but makes every session compile it again.
CREATE OR REPLACE FUNCTION snowflake_internal.dependant_statements(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (step integer, phase text, sql text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH dependant AS MATERIALIZED (SELECT * FROM snowflake_internal.dependants(scope)),
    statement (stage, phase, place, part, sql) AS (
        SELECT 1, 'drop', -place, 1::bigint,
               CASE WHEN kind LIKE '%view' THEN format('DROP %s %s', upper(kind COLLATE "C"), rel)
                    ELSE format('DROP %s %I ON %s', upper(kind COLLATE "C"), name, rel) END
        FROM dependant
        UNION ALL
        SELECT 2, 'recreate', place, part, sql FROM dependant, unnest(CASE kind
            WHEN 'rule' THEN snowflake_internal.rule_definition(objid)
            WHEN 'policy' THEN snowflake_internal.policy_definition(objid)
            WHEN 'trigger' THEN snowflake_internal.trigger_definition(objid)
            ELSE snowflake_internal.view_definition(rel) END) WITH ORDINALITY definition (sql, part)
        WHERE sql IS NOT NULL
        UNION ALL
        SELECT 3, 'refresh', place, part, format(command, rel)
        FROM dependant JOIN pg_class c ON c.oid = rel,
             (VALUES (1, 'REFRESH MATERIALIZED VIEW %s'), (2, 'ANALYZE %s')) commands (part, command)
        WHERE kind = 'materialized view' AND relispopulated
        UNION ALL
        SELECT 4, 'recompile', 1, 1, format(
                   'ALTER ROUTINE %s SECURITY %s', fn, CASE WHEN prosecdef THEN 'DEFINER' ELSE 'INVOKER' END)
        FROM snowflake_internal.stale_functions(scope) fn JOIN pg_proc p ON p.oid = fn
        WHERE pg_has_role(proowner, 'USAGE') AND has_schema_privilege(pronamespace, 'USAGE')
    )
    SELECT row_number() OVER (ORDER BY stage, place, part, sql COLLATE "C")::integer, phase, sql
    FROM statement ORDER BY 1
$$;
