-- Moving existing columns to snowflake_next().

-- What becomes of the old sequences once no key draws from them.
CREATE FUNCTION snowflake_internal.sequence_statements(scope snowflake_internal.holder[]) RETURNS SETOF text
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH source AS MATERIALIZED (SELECT * FROM snowflake_internal.sources(scope) WHERE kind = 'serial'),
    used AS MATERIALIZED (SELECT seq, how FROM snowflake_internal.sequence_users(scope))
    SELECT format('DROP SEQUENCE %s', seq) FROM source JOIN pg_class c ON c.oid = seq
    WHERE seq NOT IN (SELECT seq FROM used) AND pg_has_role(relowner, 'USAGE')
    UNION
    -- Or dropping the table would take the sequence from its other users. One that is only looked up
    -- stays with its column, where pg_get_serial_sequence finds it.
    SELECT format('ALTER SEQUENCE %s OWNED BY NONE', seq)
    FROM source JOIN pg_depend ON (classid, objid, refobjid, refobjsubid) = ('pg_class'::regclass, seq, rel, attnum)
    WHERE seq IN (SELECT seq FROM used WHERE how <> 'computes')
$$;
COMMENT ON FUNCTION snowflake_internal.sequence_statements(snowflake_internal.holder[]) IS
    'Drops the keys'' old serial sequences, or sets them free';

-- Widening rebuilds an index that only includes the column, but PostgreSQL won't remake the foreign keys on it.
CREATE FUNCTION snowflake_internal.foreign_keys_on_including_indexes(scope snowflake_internal.holder[]) RETURNS SETOF oid
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 1 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT DISTINCT k.oid
    FROM unnest(scope) JOIN pg_index ON indrelid = rel AND attnum = ANY (indkey) JOIN pg_constraint k ON conindid = indexrelid
    WHERE is_narrow AND indnkeyatts < indnatts AND contype = 'f' AND conparentid = 0 AND attnum <> ALL (confkey)
$$;
COMMENT ON FUNCTION snowflake_internal.foreign_keys_on_including_indexes(snowflake_internal.holder[]) IS
    'The foreign keys that a conversion must drop and add again itself';

-- What a conversion still needs, in the order of `step`. The phases are those of
-- dependant_statements(), and: identity, widen, restore, default, sequence and analyze.
CREATE FUNCTION snowflake_internal.statements(scope snowflake_internal.holder[])
    RETURNS TABLE (step integer, phase text, sql text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH source AS MATERIALIZED (SELECT * FROM snowflake_internal.sources(scope)),
    statement (phase, place, sql) AS (
        SELECT phase, step, sql FROM snowflake_internal.dependant_statements(scope)
        UNION
        SELECT remade.* FROM snowflake_internal.foreign_keys_on_including_indexes(scope) fk JOIN pg_constraint k ON k.oid = fk,
        LATERAL (
            VALUES ('drop', 0, format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)),
                   ('recreate', -1, format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(fk)))
            UNION ALL
            SELECT 'recreate', 0, unnest(snowflake_internal.comment_statements('pg_constraint', fk))
        ) remade
        UNION
        SELECT 'identity', 0, format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', rel, attname)
        FROM source WHERE kind = 'identity' AND seq IS NOT NULL
        UNION
        -- One statement a table, so that it is rewritten once.
        SELECT 'widen', 0, format('ALTER TABLE %s %s', rel, string_agg(
                   format('ALTER COLUMN %I TYPE bigint', attname), ', ' ORDER BY attnum))
        FROM unnest(scope) WHERE is_narrow AND is_root GROUP BY rel
        UNION
        SELECT 'restore', place::integer, sql
        FROM unnest(snowflake_internal.restoring_statements(scope)) WITH ORDINALITY restoring (sql, place)
        UNION
        SELECT 'default', 0, format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s',
                                    key_table, attname, '@extschema@.snowflake_next()'::regprocedure)
        FROM source WHERE kind <> 'snowflake'
        UNION
        SELECT 'sequence', 0, snowflake_internal.sequence_statements(scope)
        UNION
        -- Analyzing a partitioned table covers its partitions.
        SELECT 'analyze', 0, format('ANALYZE %s', rel)
        FROM unnest(scope) JOIN pg_class c ON c.oid = rel WHERE is_narrow AND NOT relispartition
          AND rel NOT IN (SELECT rel FROM snowflake_internal.citus_tables())
    )
    SELECT row_number() OVER (ORDER BY array_position(
               '{drop,identity,widen,restore,default,sequence,recreate,recompile,analyze,refresh}'::text[], phase),
               place, sql COLLATE "C")::integer, phase, sql
    FROM statement ORDER BY 1
$$;
COMMENT ON FUNCTION snowflake_internal.statements(snowflake_internal.holder[]) IS
    'The statements that a conversion still needs';

-- What to pass to lock_all(), in the order in which an application's statement locks them. It leaves
-- out what the caller may not lock, so that the findings can name it.
CREATE FUNCTION snowflake_internal.relations_to_lock(scope snowflake_internal.holder[]) RETURNS regclass[]
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(
        SELECT c.oid::regclass FROM (
            SELECT rel, -place FROM snowflake_internal.dependants(scope) WHERE kind LIKE '%view'
            UNION ALL
            SELECT rel, CASE WHEN is_key THEN 1 ELSE 2 END FROM unnest(scope) WHERE is_key OR is_narrow
            UNION ALL
            SELECT rel, 3 FROM snowflake_internal.dependants(scope)
            UNION ALL
            -- Widening a column recreates its foreign keys, which locks the tables at both ends.
            SELECT unnest(ARRAY[conrelid, confrelid]), 3
            FROM snowflake_internal.users_of_narrow(scope) JOIN pg_constraint k ON k.oid = objid
            WHERE classid = 'pg_constraint'::regclass AND contype = 'f'
            UNION ALL
            SELECT conrelid, 3 FROM pg_constraint WHERE oid IN (SELECT snowflake_internal.foreign_keys_on_including_indexes(scope))
            UNION ALL
            SELECT seq, 4 FROM snowflake_internal.sources(scope)
        ) needed (rel, place) JOIN pg_class c ON c.oid = rel
        WHERE has_schema_privilege(relnamespace, 'USAGE') AND NOT pg_is_other_temp_schema(relnamespace)
          AND (pg_has_role(relowner, 'USAGE') OR relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'UPDATE'))
        GROUP BY c.oid ORDER BY min(place), c.oid)
$$;
COMMENT ON FUNCTION snowflake_internal.relations_to_lock(snowflake_internal.holder[]) IS
    'The relations that a conversion locks';
