-- Everything that stands in the way of a conversion, one sentence each.

CREATE FUNCTION snowflake_internal.schema_blockers(tbl regclass, col name) RETURNS SETOF text
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE scope AS (
        SELECT s.*, c.relkind, c.relowner, c.reltype, c.reloftype
        FROM snowflake_internal.scope(tbl, col) s JOIN pg_class c ON c.oid = s.rel
    ),
    narrow AS (SELECT * FROM scope WHERE is_narrow),
    source AS (SELECT * FROM snowflake_internal.sources(tbl, col)),
    -- The arrays, domains, ranges and composites that are built on a narrow table's row type.
    row_type (label, type) AS (
        SELECT label, reltype FROM narrow
        UNION
        SELECT r.label, CASE d.classid WHEN 'pg_type'::regclass THEN d.objid ELSE c.reltype END
        FROM row_type r
        JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_type'::regclass, r.type)
        LEFT JOIN pg_class c
            ON (d.classid, d.objid) = ('pg_class'::regclass, c.oid) AND c.relkind IN ('c', 'v', 'f')
    )
    SELECT format('%s is inherited: convert its parent instead.', label)
    FROM scope WHERE (rel, attname) = (tbl, col) AND NOT is_root
    UNION
    SELECT format('%s belongs to role %s.', rel, relowner::regrole)
    FROM scope WHERE (is_key OR is_narrow) AND NOT pg_has_role(relowner, 'USAGE')
    UNION
    SELECT format('%s has %s %s, not smallint, integer or bigint.',
                  label, CASE t.typtype WHEN 'd' THEN 'the domain' ELSE 'type' END, type)
    FROM scope JOIN pg_type t ON t.oid = type WHERE NOT is_narrow AND type <> 'bigint'::regtype
    UNION
    SELECT format('%s has a custom default or is generated: %s.', label, expression)
    FROM source WHERE kind = 'custom'
    UNION
    SELECT format('The identity sequence %s is also used by %s.', seq, other_users)
    FROM source WHERE kind = 'identity' AND other_users IS NOT NULL
    UNION
    SELECT format('%s takes its values from %s through foreign key %I: convert that table instead.',
                  label, c.confrelid::regclass, c.conname)
    FROM scope s, pg_constraint c, unnest(c.conkey, c.confkey) pair (referring, referenced)
    WHERE s.is_key AND c.contype = 'f' AND (c.conrelid, pair.referring) = (s.rel, s.attnum)
      AND (c.confrelid, pair.referenced) NOT IN (SELECT rel, attnum FROM scope)
    UNION
    SELECT format('%s cannot be widened: it is used by %s.', label,
                  CASE WHEN rule.rulename = '_RETURN'
                           THEN pg_describe_object('pg_class'::regclass, rule.ev_class, 0)
                       WHEN generated.oid IS NOT NULL THEN 'the generated ' ||
                           pg_describe_object('pg_class'::regclass, generated.adrelid, generated.adnum)
                       ELSE pg_describe_object(d.classid, d.objid, 0) END)
    FROM narrow n
    JOIN pg_depend d
        ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, n.rel, n.attnum)
    LEFT JOIN pg_rewrite rule ON (d.classid, d.objid) = ('pg_rewrite'::regclass, rule.oid)
    LEFT JOIN pg_attrdef generated
        ON (d.classid, d.objid) = ('pg_attrdef'::regclass, generated.oid) AND generated.adnum <> n.attnum
    WHERE generated.oid IS NOT NULL OR d.classid = ANY (
        '{pg_rewrite,pg_policy,pg_trigger,pg_proc,pg_publication_rel}'::regclass[])
    UNION
    -- A column of a partition key, even inside an expression, depends on its own table.
    SELECT format('%s cannot be widened: it is in the partition key.', label)
    FROM narrow n JOIN pg_depend d
        ON (d.classid, d.objid, d.objsubid, d.refobjid) = ('pg_class'::regclass, n.rel, n.attnum, n.rel)
    WHERE d.deptype = 'i'
    UNION
    SELECT format('%s cannot be widened: %s stores the table''s row type.',
                  r.label, pg_describe_object(d.classid, d.objid, d.objsubid))
    FROM row_type r
    JOIN pg_depend d ON (d.refclassid, d.refobjid) = ('pg_type'::regclass, r.type)
    JOIN pg_class c ON (d.classid, d.objid) = ('pg_class'::regclass, c.oid)
    WHERE c.relkind IN ('r', 'p', 'm', 'i', 'I')
    UNION
    SELECT format('%s cannot be widened: it is in a %s table.',
                  label, CASE relkind WHEN 'f' THEN 'foreign' ELSE 'typed' END)
    FROM narrow WHERE relkind = 'f' OR reloftype <> 0
    UNION
    SELECT format('%s cannot be widened: it is inherited from more than one table.', label)
    FROM narrow n JOIN pg_attribute a ON (a.attrelid, a.attnum) = (n.rel, n.attnum)
    WHERE a.attinhcount > 1
$$;
COMMENT ON FUNCTION snowflake_internal.schema_blockers(regclass, name) IS
    'What in the schema blocks a conversion';

-- The tables in which a row with this ID could land, as the planner's pruning finds them.
CREATE FUNCTION snowflake_internal.destinations(tbl regclass, col name, id bigint) RETURNS regclass[]
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
    SET enable_partition_pruning = on SET constraint_exclusion = off
AS $$
DECLARE
    plan jsonb;
BEGIN
    IF (SELECT relkind FROM pg_class WHERE oid = tbl) <> 'p' THEN
        RETURN ARRAY[tbl];
    END IF;
    EXECUTE format('EXPLAIN (VERBOSE, FORMAT JSON) SELECT FROM %s WHERE %I = %s', tbl, col, id)
        INTO plan;
    RETURN ARRAY(SELECT format('%I.%I', scan ->> 'Schema', scan ->> 'Relation Name')::regclass
                 FROM jsonb_path_query(plan, 'strict $.** ? (exists (@."Relation Name"))') scan);
END
$$;
COMMENT ON FUNCTION snowflake_internal.destinations(regclass, name, bigint) IS
    'The partitions that could take an ID';

-- The other columns are NULL, so a CHECK that fails whatever the ID is doesn't count.
CREATE FUNCTION snowflake_internal.check_rejects(check_id oid, col name, id bigint) RETURNS boolean
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    probe text;
    with_id boolean;
    without_id boolean;
BEGIN
    SELECT format('SELECT %s FROM (SELECT %s) candidate', pg_get_expr(c.conbin, c.conrelid),
                  (SELECT string_agg(format('%s AS %I', CASE a.attname WHEN col THEN '$1'
                                            ELSE format('(NULL::%s).%I', c.conrelid::regclass, a.attname) END,
                                            a.attname), ', ')
                   FROM pg_attribute a WHERE a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey))),
           CASE WHEN cardinality(c.conkey) = 1 THEN true END
    INTO probe, without_id FROM pg_constraint c WHERE c.oid = check_id;
    IF without_id IS NULL THEN
        EXECUTE probe INTO without_id USING NULL::bigint;
    END IF;
    EXECUTE probe INTO with_id USING id;
    RETURN with_id IS FALSE AND without_id IS NOT FALSE;
EXCEPTION WHEN numeric_value_out_of_range OR undefined_function THEN
    -- It casts the ID to integer, or passes it to a function that takes one.
    RETURN true;
END
$$;
COMMENT ON FUNCTION snowflake_internal.check_rejects(oid, name, bigint) IS
    'Whether a CHECK constraint rejects an ID';

CREATE FUNCTION snowflake_internal.value_blockers(tbl regclass, col name) RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    next_id bigint;
    greatest_id bigint;
    holder record;
    destinations regclass[];
BEGIN
    BEGIN
        next_id := @extschema@._snowflake_preview();
    EXCEPTION WHEN object_not_in_prerequisite_state OR data_exception THEN
        RETURN NEXT format('snowflake_next() would fail: %s.', SQLERRM);
        RETURN;
    END;
    FOR holder IN
        SELECT * FROM snowflake_internal.scope(tbl, col)
        WHERE is_root AND (is_narrow OR type = 'bigint'::regtype) AND has_table_privilege(rel, 'SELECT')
    LOOP
        destinations := snowflake_internal.destinations(holder.rel, holder.attname, next_id);
        IF destinations = '{}' THEN
            RETURN NEXT format('%s has no partition for the next ID.', holder.rel);
        END IF;
        RETURN QUERY
            SELECT format('Check constraint %I on %s rejects the next ID.', c.conname, c.conrelid::regclass)
            FROM pg_constraint c
            JOIN pg_attribute a ON (a.attrelid, a.attname) = (c.conrelid, holder.attname)
            WHERE CASE WHEN c.contype = 'c' AND c.conislocal AND a.attnum = ANY (c.conkey)
                            AND (c.conrelid = holder.rel OR c.conrelid IN (
                                SELECT pg_partition_ancestors(unnest(destinations))))
                       THEN snowflake_internal.check_rejects(c.oid, holder.attname, next_id) END;

        CONTINUE WHEN NOT holder.is_key;
        EXECUTE format('SELECT max(%I) FROM %s', holder.attname, holder.rel) INTO greatest_id;
        -- Asked again: a dry run takes no lock, so the scan may have seen IDs of ours that are newer.
        IF greatest_id >= @extschema@._snowflake_preview() THEN
            RETURN NEXT format('%s holds %s, which is above the next ID: run snowflake_advance(%2$s) first.',
                               holder.label, greatest_id);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.value_blockers(regclass, name) IS
    'What would reject or collide with the next ID';
