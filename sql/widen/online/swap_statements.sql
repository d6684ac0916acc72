-- The statements that put the shadows in their columns' place. None of them reads a row.

-- The key's own sequence, and those of identities. As with ALTER COLUMN TYPE, the serial of a
-- referring column keeps its type. Some tools make a bigint sequence with integer's MAXVALUE.
CREATE FUNCTION snowflake_internal.widened_sequences(scope snowflake_internal.scoped_column[]) RETURNS SETOF regclass
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT seqrelid::regclass FROM pg_sequence
    WHERE (seqtypid <> 'bigint'::regtype OR seqmax IN (32767, 2147483647)) AND seqrelid IN (
        SELECT seq FROM snowflake_internal.key_sources(scope)
        UNION
        SELECT objid FROM snowflake_internal.shadows(scope) JOIN pg_depend
            ON (classid, refclassid, refobjid, refobjsubid, deptype)
             = ('pg_class'::regclass, 'pg_class'::regclass, rel, attnum, 'i'))
$$;
COMMENT ON FUNCTION snowflake_internal.widened_sequences(snowflake_internal.scoped_column[]) IS 'The sequences that the swap widens';

CREATE FUNCTION snowflake_internal.remade_statistics(scope snowflake_internal.scoped_column[]) RETURNS SETOF oid
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT DISTINCT objid FROM unnest(scope) JOIN pg_depend
        ON (classid, refclassid, refobjid, refobjsubid) = ('pg_statistic_ext'::regclass, 'pg_class'::regclass, rel, attnum)
    WHERE is_narrow
$$;
COMMENT ON FUNCTION snowflake_internal.remade_statistics(snowflake_internal.scoped_column[]) IS
    'The extended statistics that go with the old columns';

-- What belongs to a column itself. The stages are those of swap_statements.
CREATE FUNCTION snowflake_internal.column_swaps(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (stage integer, statements text[])
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH old AS (
        SELECT s.*, a.attidentity, format('ALTER TABLE %s ALTER COLUMN %I', rel, shadow) AS alter_shadow
        FROM snowflake_internal.shadows(scope) s
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (s.rel, s.attnum) WHERE is_narrow
    ),
    owned AS (
        SELECT old.*, q.*, c.relacl, d.deptype = 'i' AS is_identity, c.oid::regclass AS seq,
               c.relnamespace::regnamespace AS schema, snowflake_internal.scaffold_name('old', c.oid::text) AS retired
        FROM old
        JOIN pg_depend d ON (d.classid, d.refclassid, d.refobjid, d.refobjsubid)
                          = ('pg_class'::regclass, 'pg_class'::regclass, rel, attnum)
        JOIN pg_sequence q ON q.seqrelid = d.objid JOIN pg_class c ON c.oid = d.objid
    )
    -- While the proof is there to spare it the scan.
    SELECT 2, CASE WHEN c.oid IS NULL THEN ARRAY[alter_shadow || ' SET NOT NULL'] ELSE ARRAY[
        -- From 18, it is a constraint with a name.
        format('ALTER TABLE %s RENAME CONSTRAINT %I TO %I', rel, conname, snowflake_internal.scaffold_name('old', conname)),
        format('ALTER TABLE %s ADD CONSTRAINT %I NOT NULL %I%s', rel, conname, shadow,
               CASE WHEN connoinherit THEN ' NO INHERIT' END),
        format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, rel, obj_description(c.oid, 'pg_constraint'))] END
    FROM old LEFT JOIN pg_constraint c ON (conrelid, conkey, contype) = (rel, ARRAY[attnum], 'n')
    WHERE is_required
    UNION ALL
    SELECT 3, ARRAY[format('ALTER SEQUENCE %s OWNED BY %s.%I', seq, rel, shadow)] FROM owned WHERE NOT is_identity
    UNION ALL
    -- An identity can't move to another column, so it gets a new sequence that carries on from the old.
    SELECT 3, ARRAY[
        format('ALTER SEQUENCE %s RENAME TO %I', seq, retired),
        format('%s ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s %sCYCLE)',
               alter_shadow, CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, seq,
               seqstart, seqincrement, seqmin, seqmax, seqcache, CASE WHEN NOT seqcycle THEN 'NO ' END),
        format('SELECT pg_catalog.setval(%L::pg_catalog.regclass, last_value, is_called) FROM %s.%I', seq, schema, retired)]
        || snowflake_internal.comment_statements('pg_class', seq) || snowflake_internal.grant_statements(seq, NULL, relacl)
    FROM owned WHERE is_identity
    UNION ALL
    SELECT 4, ARRAY[
        format('ALTER TABLE %s DROP COLUMN %I', rel, attname),
        format('ALTER TABLE %s RENAME COLUMN %I TO %I', rel, shadow, attname),
        (SELECT format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s', rel, attname, pg_get_expr(adbin, rel))
         FROM pg_attrdef WHERE (adrelid, adnum) = (rel, attnum))]
    FROM old
    UNION ALL
    SELECT DISTINCT 6, ARRAY(
        SELECT statement
        FROM unnest(snowflake_internal.column_statements(rel) || snowflake_internal.comment_statements('pg_class', rel)) statement
        WHERE NOT EXISTS (SELECT FROM old other WHERE strpos(statement, quote_ident(other.shadow)) > 0))
    FROM old
$$;
COMMENT ON FUNCTION snowflake_internal.column_swaps(snowflake_internal.scoped_column[]) IS
    'The statements that replace each column with its shadow';

CREATE FUNCTION snowflake_internal.index_swaps(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (stage integer, statements text[])
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH twin AS (SELECT * FROM snowflake_internal.twin_indexes(scope))
    -- The twins, and the sequences that reserve their names, whose originals have been dropped or changed since.
    SELECT DISTINCT 1, ARRAY[snowflake_internal.free_twin_name(c.oid)]
    FROM snowflake_internal.shadows(scope) s
    JOIN pg_depend d ON (d.classid, d.refclassid, d.refobjid, d.refobjsubid)
                      = ('pg_class'::regclass, 'pg_class'::regclass, s.rel, s.shadow_attnum)
    JOIN pg_class c ON c.oid = d.objid
    WHERE snowflake_internal.is_scaffolding(s.rel, d.classid, c.oid) AND c.relname NOT IN (SELECT twin FROM twin)
    UNION ALL
    SELECT 5,
        ARRAY(SELECT format('ALTER TABLE %s RENAME COLUMN %I TO %I', namesake, new.attname, old.attname)
              FROM pg_attribute old JOIN pg_attribute new USING (attnum)
              WHERE (old.attrelid, new.attrelid) = (original, namesake) AND old.attname <> new.attname)
        || ARRAY[
            format('ALTER INDEX %s RENAME TO %I', namesake, c.relname),
            CASE WHEN k.oid IS NOT NULL THEN format('ALTER TABLE %s ADD CONSTRAINT %I %s USING INDEX %I', rel, k.conname,
                CASE k.contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, c.relname) END]
        || snowflake_internal.index_properties(original) || snowflake_internal.comment_statements('pg_constraint', k.oid)
    FROM twin JOIN pg_class c ON c.oid = original
    LEFT JOIN pg_constraint k ON k.conindid = original AND k.contype IN ('p', 'u')
$$;
COMMENT ON FUNCTION snowflake_internal.index_swaps(snowflake_internal.scoped_column[]) IS
    'The statements that replace each index with its twin';

-- Stages: 1 clears the way, 2 and 3 equip the shadows, 4 exchanges the columns, 5 the indexes,
-- and 6 puts back what went with the old columns.
CREATE FUNCTION snowflake_internal.swap_statements(scope snowflake_internal.scoped_column[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET extra_float_digits = 3 SET DateStyle = ISO SET IntervalStyle = postgres
AS $$
    WITH remade AS (
        SELECT c.*, c.conrelid::regclass AS rel, obj_description(c.oid, 'pg_constraint') AS remark
        FROM pg_constraint c WHERE c.oid IN (SELECT snowflake_internal.remade_constraints(scope))
    ),
    list (stage, statements) AS (
        SELECT * FROM snowflake_internal.column_swaps(scope)
        UNION ALL
        SELECT * FROM snowflake_internal.index_swaps(scope)
        UNION ALL
        SELECT 1, ARRAY[format('ALTER TABLE %s DROP CONSTRAINT %I', rel, conname)] FROM remade
        UNION ALL
        -- Foreign keys act in the order in which they were made, and a DELETE may need one's cascade
        -- to come before another's check.
        SELECT 6, array_agg(format('ALTER TABLE %s ADD CONSTRAINT %I %s%s', rel, conname, pg_get_constraintdef(oid),
                                   CASE WHEN convalidated THEN ' NOT VALID' END) ORDER BY oid)
               || array_agg(format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, rel,
                                   concat(CASE WHEN convalidated THEN snowflake_internal.validation_note() END, remark)))
        FROM remade
        UNION ALL
        SELECT 6, pg_get_statisticsobjdef(x) || snowflake_internal.statistics_properties(x)
        FROM snowflake_internal.remade_statistics(scope) x
    )
    SELECT ARRAY(SELECT sql FROM list, unnest(statements) WITH ORDINALITY one (sql, place)
                 WHERE sql IS NOT NULL ORDER BY stage, statements COLLATE "C", place)
$$;
COMMENT ON FUNCTION snowflake_internal.swap_statements(snowflake_internal.scoped_column[]) IS
    'The statements of the swap, but for those on dependants';
