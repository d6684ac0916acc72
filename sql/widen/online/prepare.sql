-- Adding the shadows, and taking them away again, for one table and its partitions at a time.

-- The columns to prepare, or to undo, next. Empty when no table is left.
CREATE OR REPLACE FUNCTION snowflake_internal.next_tree(scope snowflake_internal.scoped_column[], undo boolean)
    RETURNS snowflake_internal.scoped_column[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT s FROM unnest(scope) s WHERE coalesce(pg_partition_root(rel), rel) = (
        SELECT coalesce(pg_partition_root(rel), rel) FROM snowflake_internal.shadows(scope)
        WHERE CASE WHEN undo THEN shadow_attnum IS NOT NULL ELSE is_narrow AND (
            NOT is_prepared OR EXISTS (SELECT FROM snowflake_internal.publication_entries(rel) WHERE NOT has_list)) END
        ORDER BY NOT is_root, rel LIMIT 1))
$$;

-- It adds only what is missing, so it also restores a copier that was disabled or dropped.
CREATE OR REPLACE FUNCTION snowflake_internal.prepare_statements(scope snowflake_internal.scoped_column[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH shadow AS (
        SELECT s.*, c.relnamespace::regnamespace AS schema, c.relowner::regrole AS owner,
               coalesce(s.copier_function::text, format('%s.%I()', c.relnamespace::regnamespace,
                   snowflake_internal.scaffold_name('copy', c.oid || ' ' || s.attname))) AS function,
               format(CASE WHEN s.is_required THEN '%1$I IS NOT NULL AND %1$I OPERATOR(pg_catalog.=) %2$I'
                           ELSE '(%1$I OPERATOR(pg_catalog.=) %2$I) IS TRUE OR %1$I IS NULL AND %2$I IS NULL'
                      END, s.shadow, s.attname) AS equality
        FROM snowflake_internal.shadows(scope) s JOIN pg_class c ON c.oid = s.rel WHERE s.is_narrow
    ),
    filled AS (SELECT * FROM shadow WHERE has_rows),
    publication AS (
        SELECT * FROM (SELECT DISTINCT rel FROM shadow) tables, snowflake_internal.publication_entries(rel)
    ),
    list (stage, statements) AS (
        SELECT 1, ARRAY[remove, hide] FROM publication WHERE NOT has_list
        UNION ALL
        SELECT 2, array_agg(format('ALTER TABLE %s ADD COLUMN %I bigint', rel, shadow) ORDER BY attnum)
        FROM shadow WHERE is_root AND shadow_attnum IS NULL
        UNION ALL
        SELECT 3, ARRAY[
            -- %I would leave bare the words that only PL/pgSQL reserves, such as "by".
            format('CREATE FUNCTION %s RETURNS pg_catalog.trigger LANGUAGE plpgsql AS %L', function,
                   format('BEGIN NEW.%I := NEW."%s"; RETURN NEW; END', shadow, replace(attname, '"', '""'))),
            format('ALTER FUNCTION %s OWNER TO %s', function, owner)]
        FROM filled WHERE copier_function IS NULL
        UNION ALL
        -- ALWAYS, for sessions in the replica role, such as a subscription's.
        SELECT 4, ARRAY[
            format('CREATE OR REPLACE TRIGGER %I BEFORE INSERT OR UPDATE ON %s FOR EACH ROW '
                   'WHEN ((NEW.%I OPERATOR(pg_catalog.=) NEW.%I) IS NOT TRUE) EXECUTE FUNCTION %s(%s)',
                   copier, rel, shadow, attname, left(function, -2),
                   (SELECT string_agg(quote_literal(pubname), ', ') FROM publication p
                    WHERE p.rel = ANY (snowflake_internal.with_ancestors(s.rel)) AND had_no_list)),
            format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', rel, copier)]
        FROM filled s
        UNION ALL
        -- The proof from before the column's NOT NULL was set or dropped.
        SELECT 5, ARRAY[format('ALTER TABLE %s DROP CONSTRAINT %I', rel, conname)]
        FROM filled JOIN pg_constraint k ON conrelid = rel AND shadow_attnum = ANY (conkey)
        WHERE NOT has_proof AND snowflake_internal.is_scaffolding(rel, k.tableoid, k.oid)
        UNION ALL
        SELECT 6, ARRAY[format('ALTER TABLE %s ADD CONSTRAINT %I CHECK (%s) NOT VALID', rel, proof, equality)]
        FROM filled WHERE NOT has_proof
        UNION ALL
        SELECT 7, ARRAY[format('CREATE SEQUENCE %s.%I', schema, twin),
                        format('ALTER SEQUENCE %s.%I OWNER TO %s', schema, twin, owner),
                        format('ALTER SEQUENCE %s.%I OWNED BY %s.%I', schema, twin, rel, shadow)]
        FROM snowflake_internal.twin_indexes(scope)
        JOIN (SELECT DISTINCT ON (rel) * FROM shadow ORDER BY rel, attnum) first_shadow USING (rel)
        WHERE namesake IS NULL
    )
    SELECT ARRAY(SELECT sql FROM list, unnest(statements) WITH ORDINALITY one (sql, place)
                 ORDER BY stage, statements, place)
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.drop_copier_statements(scope snowflake_internal.scoped_column[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT unnest(ARRAY[format('DROP TRIGGER %I ON %s', copier, rel), format('DROP FUNCTION %s', copier_function)])
        FROM snowflake_internal.shadows(scope) WHERE copier_function IS NOT NULL)
$$;

-- A shadow takes its proof, the twin indexes and the sequences that reserve their names with it.
CREATE OR REPLACE FUNCTION snowflake_internal.undo_statements(scope snowflake_internal.scoped_column[]) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH shadow AS (SELECT * FROM snowflake_internal.shadows(scope) WHERE shadow_attnum IS NOT NULL)
    SELECT ARRAY(
        SELECT unnest(ARRAY[remove, restore])
        FROM (SELECT rel, count(*) AS shadows FROM shadow GROUP BY rel) tables, snowflake_internal.publication_entries(rel)
        -- Unless the table has shadows of another key left to hide.
        WHERE has_list AND had_no_list AND shadows = (
            SELECT count(*) FROM snowflake_internal.scaffolding(ARRAY[rel]) WHERE objsubid > 0)
    ) || snowflake_internal.drop_copier_statements(scope)
      || ARRAY(SELECT format('ALTER TABLE %s DROP COLUMN %I', rel, shadow) FROM shadow WHERE is_root)
$$;
