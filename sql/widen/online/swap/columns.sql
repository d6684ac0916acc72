-- Putting the shadows in their columns' place.

-- The key's own sequence, and those of identities. As with ALTER COLUMN TYPE, the serial of a
-- referring column keeps its type. Some tools make a bigint sequence with integer's MAXVALUE.
CREATE OR REPLACE FUNCTION snowflake_internal.widened_sequences(scope snowflake_internal.scoped_column[]) RETURNS SETOF regclass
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

-- The stages are those of swap_statements.
CREATE OR REPLACE FUNCTION snowflake_internal.column_swaps(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (stage integer, statements text[])
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH old AS (
        SELECT s.*, a.attidentity, format('ALTER TABLE %s ALTER COLUMN %I', rel, shadow) AS alter_shadow
        FROM snowflake_internal.shadows(scope) s
        JOIN pg_attribute a ON (a.attrelid, a.attnum) = (s.rel, s.attnum) WHERE is_narrow
    ),
    -- From 18, NOT NULL is a constraint with a name. A partition gets it from its parent, if that has it.
    required AS (
        SELECT old.*, c.oid AS constraint_id, conname, connoinherit, snowflake_internal.scaffold_name('new', conname) AS interim
        FROM old LEFT JOIN pg_constraint c ON (conrelid, conkey, contype) = (rel, ARRAY[attnum], 'n')
        WHERE is_required AND NOT EXISTS (
            SELECT FROM pg_inherits JOIN pg_attribute a ON (attrelid, a.attname) = (inhparent, old.attname)
            WHERE inhrelid = rel AND attnotnull)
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
    SELECT 2, ARRAY[CASE WHEN conname IS NULL THEN alter_shadow || ' SET NOT NULL'
                         ELSE format('ALTER TABLE %s ADD CONSTRAINT %I NOT NULL %I%s', rel, interim, shadow,
                                     CASE WHEN connoinherit THEN ' NO INHERIT' END) END]
    FROM required
    UNION ALL
    SELECT 5, format('ALTER TABLE %s RENAME CONSTRAINT %I TO %I', rel, interim, conname)
              || snowflake_internal.comment_statements('pg_constraint', constraint_id)
    FROM required WHERE conname IS NOT NULL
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
    SELECT 4, ARRAY[format('ALTER TABLE %s DROP COLUMN %I', rel, attname),
                    format('ALTER TABLE %s RENAME COLUMN %I TO %I', rel, shadow, attname)]
    FROM old WHERE is_root
    UNION ALL
    SELECT 5, ARRAY[format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s', rel, attname, pg_get_expr(adbin, rel))]
    FROM old JOIN pg_attrdef ON (adrelid, adnum) = (rel, attnum)
    UNION ALL
    SELECT 8, ARRAY(
        SELECT statement
        FROM unnest(snowflake_internal.column_statements(rel) || snowflake_internal.comment_statements('pg_class', rel)) statement
        WHERE NOT EXISTS (SELECT FROM unnest(shadows) shadow WHERE strpos(statement, quote_ident(shadow)) > 0))
    FROM (SELECT rel, array_agg(shadow) AS shadows FROM old GROUP BY rel) tables
$$;
