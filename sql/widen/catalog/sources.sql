-- Where the keys get their values today.

-- kind is none, serial, identity or custom.
CREATE OR REPLACE FUNCTION snowflake_internal.source_of(rel regclass, attnum smallint,
                                             OUT kind text, OUT expression text, OUT seq regclass, OUT default_id oid)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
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
                 WHEN drawn IS NOT NULL AND col.attgenerated = '' THEN 'serial'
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

-- One row for each key column. `seq` is NULL if it has no sequence, or only inherits an identity.
CREATE OR REPLACE FUNCTION snowflake_internal.key_sources(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (rel regclass, attnum smallint, attname name, label text, key_table regclass,
                   kind text, expression text, seq regclass, default_id oid)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT rel, attnum, attname, label, key_table, source.*
    FROM unnest(scope), snowflake_internal.source_of(rel, attnum) source WHERE is_key
$$;
