-- What a conversion touches: the columns that hold the key's values, and its old sequences.

-- A name in another case, or with spaces around it, is taken if it can mean only one column.
CREATE FUNCTION snowflake_internal.column_meant(tbl regclass, col name) RETURNS name
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    matches name[];
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl);
    END IF;
    SELECT array_agg(attname ORDER BY attnum) INTO matches FROM pg_attribute
    WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped
      AND lower(btrim(attname) COLLATE "default") = lower(btrim(col) COLLATE "default");
    IF col = ANY (matches) THEN
        RETURN col;
    ELSIF matches IS NULL THEN
        RAISE undefined_column USING
            MESSAGE = format('column "%s" of table %s does not exist', col, tbl),
            HINT = 'Give the name itself, without SQL''s double quotes.';
    ELSIF cardinality(matches) > 1 THEN
        RAISE ambiguous_column USING
            MESSAGE = format('column "%s" of table %s is ambiguous', col, tbl),
            HINT = format('Give one of %s exactly.', matches);
    END IF;
    RETURN matches[1];
END
$$;
COMMENT ON FUNCTION snowflake_internal.column_meant(regclass, name) IS 'The column that a user means';

-- is_key: the column itself, in the table or a descendant. is_root: not inherited.
CREATE FUNCTION snowflake_internal.scope(tbl regclass, col name)
    RETURNS TABLE (rel regclass, attnum smallint, attname name, type regtype, label text,
                   is_key boolean, is_root boolean, is_narrow boolean)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE reached (rel, attname, is_key) AS (
        SELECT tbl::oid, col, true
        UNION
        SELECT next.* FROM reached r
        JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.rel, r.attname),
        LATERAL (
            SELECT inhrelid, r.attname, r.is_key FROM pg_inherits WHERE inhparent = r.rel
            UNION ALL
            -- An inherited column can be widened only through its parent.
            SELECT inhparent, r.attname, false FROM pg_inherits
            WHERE inhrelid = r.rel AND NOT r.is_key
            UNION ALL
            SELECT c.conrelid, referrer.attname, false
            FROM pg_constraint c, unnest(c.conkey, c.confkey) pair (referring, referenced),
                 pg_attribute referrer
            WHERE c.contype = 'f' AND c.confrelid = r.rel AND pair.referenced = a.attnum
              AND (referrer.attrelid, referrer.attnum) = (c.conrelid, pair.referring)
        ) next
    )
    SELECT a.attrelid, a.attnum, a.attname, a.atttypid,
           format('%s.%I', a.attrelid::regclass, a.attname),
           r.is_key, a.attinhcount = 0, a.atttypid IN ('smallint'::regtype, 'integer'::regtype)
    FROM (SELECT rel, attname, bool_or(is_key) AS is_key FROM reached GROUP BY 1, 2) r
    JOIN pg_attribute a ON (a.attrelid, a.attname) = (r.rel, r.attname)
$$;
COMMENT ON FUNCTION snowflake_internal.scope(regclass, name) IS
    'The columns that hold a key''s values';

-- How each key column gets its values: none, snowflake, serial, identity or custom.
CREATE FUNCTION snowflake_internal.sources(tbl regclass, col name)
    RETURNS TABLE (rel regclass, label text, kind text, expression text, seq regclass,
                   owns_seq boolean, other_users text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH source AS (
        SELECT s.rel, s.attnum, s.label, d.oid AS default_id, e.expression,
               coalesce(identity.objid, serial.refobjid)::regclass AS seq,
               CASE WHEN a.attidentity <> '' THEN 'identity'
                    WHEN d.oid IS NULL THEN 'none'
                    WHEN a.attgenerated <> '' THEN 'custom'
                    WHEN serial.refobjid IS NOT NULL THEN 'serial'
                    WHEN e.expression = '@extschema@.snowflake_next()'::regprocedure::text
                        THEN 'snowflake'
                    ELSE 'custom' END AS kind
        FROM snowflake_internal.scope(tbl, col) s
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (s.rel, s.attnum)
        LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (s.rel, s.attnum)
        CROSS JOIN pg_get_expr(d.adbin, d.adrelid) e (expression)
        LEFT JOIN pg_depend serial
            ON (serial.classid, serial.objid) = ('pg_attrdef'::regclass, d.oid)
           AND serial.refclassid = 'pg_class'::regclass AND serial.refobjsubid = 0
           AND e.expression ~ '^nextval[(]''([^'']|'''')*''::regclass[)]$'
        LEFT JOIN pg_depend identity
            ON (identity.refclassid, identity.refobjid, identity.refobjsubid)
                 = ('pg_class'::regclass, s.rel, s.attnum)
           AND identity.classid = 'pg_class'::regclass AND identity.deptype = 'i'
        WHERE s.is_key
    )
    SELECT rel, label, kind, expression, seq,
           EXISTS (SELECT FROM pg_depend
                   WHERE (classid, objid, refobjid, refobjsubid) = ('pg_class'::regclass, seq, rel, attnum)),
           (SELECT string_agg(other, ', ' ORDER BY other) FROM (
                SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend
                WHERE (refclassid, refobjid) = ('pg_class'::regclass, seq) AND deptype = 'n'
                  AND NOT EXISTS (SELECT FROM source
                                  WHERE (classid, objid) = ('pg_attrdef'::regclass, default_id))
                UNION
                -- The column or extension that the sequence belongs to, if it isn't ours.
                SELECT pg_describe_object(refclassid, refobjid, refobjsubid) FROM pg_depend
                WHERE (classid, objid) = ('pg_class'::regclass, seq) AND deptype IN ('a', 'e')
                  AND NOT EXISTS (SELECT FROM source
                                  WHERE (refobjid, refobjsubid) = (source.rel, source.attnum))
            ) users (other))
    FROM source this
$$;
COMMENT ON FUNCTION snowflake_internal.sources(regclass, name) IS
    'How a key''s columns get their values';
