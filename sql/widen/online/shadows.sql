-- An online conversion gives each narrow column a shadow: a bigint column that a trigger keeps equal
-- to it, and that finally takes its place. No record is kept of how far a conversion has come. That
-- is read from what it has made, by name, so it is as true in a restored dump or on a promoted standby.

-- copier: the trigger, named to fire last. proof: the CHECK that the two columns are equal, so that
-- no write can part them. It is validated once the backfill is complete.
CREATE FUNCTION snowflake_internal.shadows(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (rel regclass, attnum smallint, attname name, is_narrow boolean, is_required boolean,
                   shadow name, shadow_attnum smallint, copier name, copier_function regprocedure,
                   proof name, has_proof boolean, is_prepared boolean, is_proved boolean)
    LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
    -- Each step asks many times, and planning takes longer than answering.
    SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    SELECT s.rel, s.attnum, s.attname, s.is_narrow, a.attnotnull,
           named.shadow, shadow.attnum, copier, t.tgfoid::regprocedure, proof, c.oid IS NOT NULL,
           c.oid IS NOT NULL AND t.tgenabled IS NOT DISTINCT FROM 'A', c.convalidated IS TRUE
    FROM unnest(scope) s
    JOIN pg_attribute a ON (a.attrelid, a.attnum) = (s.rel, s.attnum)
    CROSS JOIN LATERAL (
        SELECT snowflake_internal.scaffold_name(s.attname, s.attname),
               ('~' || snowflake_internal.scaffold_name('copy', s.attname))::name,
               snowflake_internal.scaffold_name('equal', a.attnotnull || ' ' || s.attname)
    ) named (shadow, copier, proof)
    LEFT JOIN pg_attribute shadow ON (shadow.attrelid, shadow.attname) = (s.rel, named.shadow)
    LEFT JOIN pg_trigger t ON (t.tgrelid, t.tgname) = (s.rel, copier)
    LEFT JOIN pg_constraint c
        ON (c.conrelid, c.conname) = (s.rel, proof) AND c.conkey @> ARRAY[s.attnum, shadow.attnum]
    WHERE s.is_narrow OR shadow.attnum IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_internal.shadows(snowflake_internal.scoped_column[]) IS
    'The columns that have or need a shadow, and how far each has come';

-- A subscriber would stop at a column that it lacks, so a publication with no column list is given
-- one. The copier's arguments remember which publications those are. A table's entry can only be
-- changed by `remove`, followed by `hide` or `restore`.
CREATE FUNCTION snowflake_internal.publication_entries(rel regclass)
    RETURNS TABLE (pubname name, has_list boolean, had_no_list boolean, remove text, hide text, restore text)
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
    SET extra_float_digits = 3 SET DateStyle = ISO SET IntervalStyle = postgres
AS $$
    SELECT p.pubname, r.prattrs IS NOT NULL, had_no_list, format('ALTER PUBLICATION %I DROP TABLE ONLY %s', p.pubname, rel),
           concat(add, list, row_filter), concat(add, CASE WHEN NOT had_no_list THEN list END, row_filter)
    FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid, decode('00', 'hex') nul,
    LATERAL (
        SELECT format('ALTER PUBLICATION %I ADD TABLE ONLY %s', p.pubname, rel),
               ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')',
               ' WHERE (' || pg_get_expr(r.prqual, rel) || ')',
               r.prattrs IS NULL OR EXISTS (
                   SELECT FROM pg_trigger
                   WHERE tgrelid = rel AND snowflake_internal.is_scaffolding(rel, tableoid, oid)
                     AND position(nul || convert_to(p.pubname, getdatabaseencoding()) || nul IN nul || tgargs) > 0)
        FROM pg_attribute
        WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped
          AND NOT snowflake_internal.is_scaffolding(rel, 'pg_class'::regclass, rel, attnum)
          -- From 18, a publication may include stored generated columns.
          AND coalesce(attnum = ANY (r.prattrs::smallint[]),
                       attgenerated::text IN ('', to_jsonb(p) ->> 'pubgencols'))
    ) parts (add, list, row_filter, had_no_list)
    WHERE r.prrelid = rel
$$;
COMMENT ON FUNCTION snowflake_internal.publication_entries(regclass) IS
    'A table''s publications, and how to hide its shadows from them';
