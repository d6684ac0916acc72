-- Where the keys get their values today, and who else uses those sequences.

-- kind is none, snowflake, serial, identity or custom.
CREATE FUNCTION snowflake_internal.source_of(rel regclass, attnum smallint,
                                             OUT kind text, OUT expression text, OUT seq regclass, OUT default_id oid)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    col pg_attribute;
    drawn text[];
BEGIN
    SELECT * INTO col FROM pg_attribute a WHERE (a.attrelid, a.attnum) = (rel, source_of.attnum);
    SELECT oid, pg_get_expr(adbin, adrelid) INTO default_id, expression
    FROM pg_attrdef WHERE (adrelid, adnum) = (rel, attnum);
    -- Old dumps name the sequence as text, and some tools add a cast.
    drawn := regexp_match(expression,
        '^[(]?nextval[(][(]?''((?:[^'']|'''')*)''(::text[)])?::regclass[)](?:[)]::(?:smallint|integer|bigint))?$');
    kind := CASE WHEN col.attidentity <> '' THEN 'identity'
                 WHEN default_id IS NULL THEN 'none'
                 WHEN col.attgenerated <> '' THEN 'custom'
                 WHEN drawn IS NOT NULL THEN 'serial'
                 WHEN expression = '@extschema@.snowflake_next()'::regprocedure::text THEN 'snowflake'
                 ELSE 'custom' END;
    IF kind = 'serial' AND drawn[2] IS NULL THEN
        SELECT refobjid INTO seq FROM pg_depend
        WHERE (classid, objid, refclassid, refobjsubid) = ('pg_attrdef'::regclass, default_id, 'pg_class'::regclass, 0);
    ELSIF kind IN ('serial', 'identity') THEN
        SELECT objid INTO seq FROM pg_depend
        WHERE (refclassid, refobjid, refobjsubid, classid) = ('pg_class'::regclass, rel, attnum, 'pg_class'::regclass)
          AND (SELECT relkind FROM pg_class WHERE oid = objid) = 'S';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.source_of(regclass, smallint) IS 'How a column gets its values';

-- One row for each key column. `seq` is NULL if it has no sequence, or only inherits an identity.
CREATE FUNCTION snowflake_internal.sources(scope snowflake_internal.holder[])
    RETURNS TABLE (rel regclass, attnum smallint, attname name, label text, key_table regclass,
                   kind text, expression text, seq regclass, default_id oid)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT rel, attnum, attname, label, key_table, source.*
    FROM unnest(scope), snowflake_internal.source_of(rel, attnum) source WHERE is_key
$$;
COMMENT ON FUNCTION snowflake_internal.sources(snowflake_internal.holder[]) IS 'How the keys get their values';

-- Code that may look a sequence up as it runs. The stored trees are sifted first, since printing one
-- locks its table.
CREATE FUNCTION snowflake_internal.late_bound_code() RETURNS TABLE (classid regclass, objid oid, code text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'pg_proc'::regclass, fn, code FROM snowflake_internal.user_functions()
    UNION ALL
    SELECT classid, objid, snowflake_internal.searchable(code)
    FROM format(':funcid (%s|%s) ', 'regclass(text)'::regprocedure::oid, 'pg_get_serial_sequence'::regproc::oid) lookup,
    LATERAL (
        SELECT tableoid, oid, pg_get_expr(adbin, adrelid) FROM pg_attrdef
        -- A function of the user's may be given the name.
        WHERE adbin::text ~ lookup OR adbin::text ~ ':funcid \d{5}.*:consttype (19|25|1043) '
        UNION ALL
        SELECT tableoid, oid, pg_get_expr(typdefaultbin, 0) FROM pg_type WHERE typdefaultbin::text ~ lookup
        UNION ALL
        SELECT tableoid, oid, pg_get_constraintdef(oid) FROM pg_constraint WHERE conbin::text ~ lookup
        UNION ALL
        -- Objects below 16384 came with PostgreSQL.
        SELECT tableoid, oid, pg_get_ruledef(oid) FROM pg_rewrite WHERE oid >= 16384 AND ev_action::text ~ lookup
        UNION ALL
        SELECT tableoid, oid, concat(pg_get_expr(polqual, polrelid), ' ', pg_get_expr(polwithcheck, polrelid))
        FROM pg_policy WHERE concat(polqual, polwithcheck) ~ lookup
        UNION ALL
        SELECT tableoid, oid, pg_get_triggerdef(oid) FROM pg_trigger WHERE tgnargs > 0 AND tgparentid = 0
    ) stored (classid, objid, code)
$$;
COMMENT ON FUNCTION snowflake_internal.late_bound_code() IS 'Code that may name a sequence as text';

-- A default that calls currval expects the key's value, and so does the table under a view's default.
CREATE FUNCTION snowflake_internal.only_draws(classid oid, objid oid) RETURNS boolean
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT EXISTS (SELECT FROM pg_attrdef d JOIN pg_class c ON c.oid = adrelid
                   WHERE (classid, objid) = (d.tableoid, d.oid) AND relkind <> 'v'
                     AND adbin::text !~ format(':funcid %s ', 'currval'::regproc::oid))
$$;
COMMENT ON FUNCTION snowflake_internal.only_draws(oid, oid) IS
    'Whether an object is a default that only takes numbers from a sequence';

-- Whatever else may use the keys' sequences. `how` is
--   depends: PostgreSQL knows of the use;
--   names: its code has the sequence's name;
--   computes: its code works a sequence's name out, which may be this one.
CREATE FUNCTION snowflake_internal.sequence_users(scope snowflake_internal.holder[])
    RETURNS TABLE (seq regclass, object text, how text, is_column boolean)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH source AS MATERIALIZED (SELECT * FROM snowflake_internal.sources(scope)),
    old AS MATERIALIZED (
        SELECT seq, snowflake_internal.word_of(s.relname) AS seq_word, snowflake_internal.word_of(t.relname) AS table_word
        FROM (SELECT DISTINCT seq, key_table FROM source) used
        JOIN pg_class s ON s.oid = seq JOIN pg_class t ON t.oid = key_table
    ),
    other AS MATERIALIZED (
        SELECT *, snowflake_internal.words(code) AS words FROM snowflake_internal.late_bound_code()
        WHERE classid <> 'pg_attrdef'::regclass OR objid NOT IN (SELECT default_id FROM source WHERE default_id > 0)
    )
    SELECT seq, snowflake_internal.describe(classid, objid), 'depends', snowflake_internal.only_draws(classid, objid)
    FROM old JOIN pg_depend ON (refclassid, refobjid, deptype) = ('pg_class'::regclass, seq, 'n')
    WHERE classid <> 'pg_attrdef'::regclass OR objid NOT IN (SELECT default_id FROM source WHERE default_id > 0)
    UNION
    -- The column or extension that the sequence belongs to, if it isn't ours.
    SELECT seq, pg_describe_object(refclassid, refobjid, refobjsubid), 'depends', deptype = 'a'
    FROM old JOIN pg_depend ON (classid, objid) = ('pg_class'::regclass, seq)
    WHERE deptype IN ('a', 'e') AND (refobjid, refobjsubid) NOT IN (SELECT rel::oid, attnum::integer FROM source)
    UNION
    SELECT seq, snowflake_internal.describe(classid, objid), 'names', snowflake_internal.only_draws(classid, objid)
    FROM (SELECT classid, objid, unnest(words) AS word FROM other) mention JOIN old ON word = seq_word
    UNION
    SELECT seq, snowflake_internal.describe(classid, objid), 'computes', snowflake_internal.only_draws(classid, objid)
    FROM other, old
    WHERE code ~ '\m(nextval|currval|setval)\s*[(](?![\s(]*''+[^'']+''+\s*(::[\w\s]+[)]?)*\s*[,)])'
      AND NOT seq_word = ANY (words)
      AND (table_word = ANY (words) OR code !~ 'pg_get_serial_sequence\s*[(]\s*''[^'']+''\s*(::text)?\s*,')
$$;
COMMENT ON FUNCTION snowflake_internal.sequence_users(snowflake_internal.holder[]) IS
    'What may still need the keys'' old sequences';
