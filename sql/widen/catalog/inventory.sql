-- A conversion lists what hangs on its tables and views before and after,
-- and rolls back if anything is missing. This reads the catalogs afresh, and shares no code with
-- what recreates the objects.

-- Some relations, and the objects that hang on them. `facts` are what must stay the same. Types and
-- casts change, so of an expression only its quoted constants count. A partition's copy of a foreign
-- key or NOT NULL may get a new name.
CREATE OR REPLACE FUNCTION snowflake_internal.objects_on(rels oid[])
    RETURNS TABLE (classid oid, objid oid, objsubid integer, facts text[], definition text, acl aclitem[])
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    SELECT found.* FROM unnest(rels) rel, LATERAL (
        SELECT c.tableoid, c.oid, 0, ARRAY[
                   'owner ' || relowner::regrole, 'tablespace ' || nullif(reltablespace, 0), 'persistence ' || relpersistence::text,
                   'replica identity ' || relreplident::text, 'identity ' || attidentity::text] || reloptions,
               NULL::text, coalesce(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner))
        FROM (SELECT rel, 0 UNION ALL SELECT objid, refobjsubid FROM pg_depend
              WHERE (refclassid, refobjid, classid) = ('pg_class'::regclass, rel, 'pg_class'::regclass)) owned (oid, col)
        JOIN pg_class c USING (oid) LEFT JOIN pg_attribute ON (attrelid, attnum) = (rel, col)
        WHERE c.oid = rel OR relkind = 'S'
        UNION ALL
        SELECT 'pg_class'::regclass::oid, rel, attnum::integer,
               ARRAY[CASE WHEN attnotnull THEN 'NOT NULL' END, 'statistics target ' || nullif(attstattarget, -1)]
                   || ARRAY(SELECT o FROM unnest(attoptions) o WHERE NOT starts_with(o, 'pg_attver=')), NULL, attacl
        FROM pg_attribute WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT c.tableoid, c.oid, 0, ARRAY[
                   CASE WHEN indisunique THEN 'UNIQUE' END, CASE WHEN indisclustered THEN 'CLUSTER' END,
                   CASE WHEN indisreplident THEN 'REPLICA IDENTITY' END, 'tablespace ' || nullif(reltablespace, 0),
                   (SELECT 'parent ' || inhparent::regclass FROM pg_inherits WHERE inhrelid = c.oid),
                   (SELECT format('columns %s, ordered %s', array_agg(attname ORDER BY place), indoption)
                    FROM unnest(indkey) WITH ORDINALITY key (attnum, place)
                    LEFT JOIN pg_attribute a ON (attrelid, a.attnum) = (rel, key.attnum))] || reloptions,
               concat(pg_get_expr(indexprs, rel), pg_get_expr(indpred, rel)), NULL
        FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = rel AND indisvalid
        UNION ALL
        SELECT tableoid, oid, 0, ARRAY[CASE WHEN contype IN ('f', 'p', 'u') THEN replace(printed, ' NOT VALID', '') END], printed, NULL
        FROM pg_constraint, pg_get_constraintdef(oid) printed
        WHERE conrelid = rel AND (contype NOT IN ('f', 'n') OR conparentid = 0 AND coninhcount = 0)
        UNION ALL
        SELECT tableoid, oid, 0, ARRAY['state ' || tgenabled::text], NULL, NULL FROM pg_trigger WHERE tgrelid = rel AND NOT tgisinternal
        UNION ALL
        SELECT tableoid, oid, 0, ARRAY['state ' || ev_enabled::text], NULL, NULL FROM pg_rewrite WHERE ev_class = rel
        UNION ALL
        -- Defaults, policies, statistics, publications, and whatever else PostgreSQL drops with a column.
        SELECT DISTINCT classid, objid, 0, NULL::text[], NULL, NULL::aclitem[] FROM pg_depend
        WHERE (refclassid, refobjid) = ('pg_class'::regclass, rel) AND deptype IN ('a', 'i')
          AND classid <> ALL ('{pg_class,pg_type,pg_constraint,pg_trigger,pg_rewrite}'::regclass[])
    ) found;
END
$$;

-- What hangs on some relations, one fact a line. The relations are given by name, since a view comes
-- back under another OID. `excused` are the OIDs of objects that are meant to go.
CREATE OR REPLACE FUNCTION snowflake_internal.inventory(relations text[], excused oid[]) RETURNS text[]
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    rels CONSTANT regclass[] := ARRAY(SELECT oid FROM pg_class WHERE relkind <> 'S'
                                      AND oid = ANY (ARRAY(SELECT to_regclass(name)::oid FROM unnest(relations) name)));
BEGIN
    RETURN ARRAY(
        SELECT concat(id.type, ' ', id.identity, ': ' || fact)
        FROM snowflake_internal.objects_on(rels::oid[]) o, pg_identify_object(classid, objid, objsubid) id, LATERAL (
            SELECT unnest(NULL::text || facts)
            UNION ALL
            SELECT 'constant ' || constant[1] FROM regexp_matches(definition, '''(?:[^'']|'''')*''', 'g') constant
            WHERE constant[1] !~ '^''-?[0-9]+''$'
            UNION ALL
            SELECT format('%s for %s%s', privilege_type, grantee::regrole, CASE WHEN is_grantable THEN ', to grant' END)
            FROM aclexplode(acl)
            UNION ALL
            -- Not its text, since the swap puts a note before a constraint's.
            SELECT 'comment' FROM pg_description d
            WHERE (d.classoid, d.objoid, d.objsubid) = (o.classid, o.objid, o.objsubid)
            UNION ALL
            SELECT 'security label ' || label FROM pg_seclabel l
            WHERE (l.classoid, l.objoid, l.objsubid) = (o.classid, o.objid, o.objsubid)
            UNION ALL
            SELECT 'DEPENDS ON ' || pg_describe_object(refclassid, refobjid, 0) FROM pg_depend d
            WHERE (d.classid, d.objid, deptype) = (o.classid, o.objid, 'x')
        ) listed (fact)
        WHERE objid <> ALL (excused) AND (classid, objid, objsubid) NOT IN (SELECT * FROM snowflake_internal.scaffolding(rels))
        UNION
        SELECT format('trigger on %s that runs %s: state %s', rel, duty, enabled) FROM snowflake_internal.switched_constraint_triggers(rels));
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.refuse_losses(relations text[], former_inventory text[]) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    inventory CONSTANT text[] := snowflake_internal.inventory(relations, '{}');
    lost CONSTANT text[] := ARRAY(SELECT unnest(former_inventory) EXCEPT SELECT unnest(inventory) ORDER BY 1);
BEGIN
    IF lost <> '{}' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'widening would lose part of the schema, so nothing was changed',
            DETAIL = array_to_string(lost, chr(10)),
            HINT = 'Remove what is listed, run this again, and then put it back.';
    END IF;
END
$$;
