-- An online conversion gives each narrow column a shadow: a bigint column that a trigger keeps equal
-- to it, and that finally takes its place. No record is kept of how far a conversion has come. That
-- is read from what it has made, by name, so it is as true in a restored dump or on a promoted standby.

-- The columns that have or need a shadow, and how far each has come. copier: the trigger, named to
-- fire last. proof: the CHECK that the two columns are equal, so that no write can part them. It is
-- validated once the backfill is complete.
--
-- A partition inherits the shadow, but has its own copier and proof, as a plain table does. So it can be
-- detached and still be written, and a new one simply has the steps still to go through.
CREATE OR REPLACE FUNCTION snowflake_internal.shadows(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (rel regclass, attnum smallint, attname name, is_narrow boolean, is_root boolean,
                   has_rows boolean, is_required boolean,
                   shadow name, shadow_attnum smallint, copier name, copier_function regprocedure,
                   proof name, has_proof boolean, is_prepared boolean, is_proved boolean)
    LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
    -- Each step asks many times, and planning takes longer than answering.
    SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    SELECT s.rel, s.attnum, s.attname, s.is_narrow, s.is_root, relkind <> 'p', a.attnotnull,
           named.shadow, shadow.attnum, copier, t.tgfoid::regprocedure, proof, c.oid IS NOT NULL,
           CASE relkind WHEN 'p' THEN shadow.attnum IS NOT NULL ELSE c.oid IS NOT NULL AND t.tgenabled IS NOT DISTINCT FROM 'A' END,
           relkind = 'p' OR c.convalidated IS TRUE
    FROM unnest(scope) s
    JOIN pg_class ON pg_class.oid = s.rel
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
