-- What an online conversion makes for its own use. These names are released: plans that people have
-- saved, and conversions that an earlier version began, depend on them.

CREATE OR REPLACE FUNCTION snowflake_internal.scaffold_name(label text, identity text) RETURNS name
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    -- UTF-8, so that a dump keeps its names in a database of another encoding. Two can't be converted to it.
    SELECT format('_snowflake_%s_%s', left(label, 10), left(encode(sha256(convert_to(identity,
        CASE WHEN getdatabaseencoding() IN ('SQL_ASCII', 'MULE_INTERNAL') THEN 'SQL_ASCII' ELSE 'UTF8' END)), 'hex'), 10))::name
$$;

-- The tables' shadows, and the trigger, check, twins and sequences that hang on each. A user's object
-- may have a name much like ours, so each name is worked out again. A twin's can't be, once its
-- original has changed, but no user's index is both on a shadow and named so.
CREATE OR REPLACE FUNCTION snowflake_internal.scaffolding(rels regclass[])
    RETURNS TABLE (classid regclass, objid oid, objsubid integer)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 5 SET search_path = pg_catalog, pg_temp
    SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    SELECT made.* FROM (SELECT DISTINCT unnest(rels)) tables (rel),
    LATERAL (SELECT attname, attnum FROM pg_attribute WHERE attrelid = rel AND starts_with(attname, '_snowflake_') OFFSET 0) shadow,
    LATERAL (SELECT attname FROM pg_attribute
             WHERE attrelid = rel AND left(attname, 10) = left(substr(shadow.attname, 12), -11) OFFSET 0) original,
    LATERAL (
        SELECT 'pg_class'::regclass, rel::oid, shadow.attnum::integer
        UNION
        SELECT classid, objid, 0 FROM pg_depend
        WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, shadow.attnum) AND CASE classid
            WHEN 'pg_trigger'::regclass THEN
                (SELECT tgname = '~' || snowflake_internal.scaffold_name('copy', original.attname) FROM pg_trigger WHERE oid = objid)
            WHEN 'pg_constraint'::regclass THEN
                (SELECT conname IN (snowflake_internal.scaffold_name('equal', 'true ' || original.attname),
                                    snowflake_internal.scaffold_name('equal', 'false ' || original.attname))
                 FROM pg_constraint WHERE oid = objid)
            WHEN 'pg_class'::regclass THEN (SELECT relname ~ '^_snowflake_index_[0-9a-f]{10}$' FROM pg_class WHERE oid = objid) END
    ) made
    WHERE shadow.attname = snowflake_internal.scaffold_name(original.attname, original.attname);
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.is_scaffolding(rel regclass, classid oid, objid oid, objsubid integer DEFAULT 0)
    RETURNS boolean
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (classid, objid, objsubid) IN (SELECT * FROM snowflake_internal.scaffolding(ARRAY[rel]));
END
$$;
