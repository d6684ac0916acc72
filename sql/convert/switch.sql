-- The switch, which gives the keys the default snowflake_nextval(). Like the sequence that it
-- replaces, that sets lastval(), from which some drivers read the key of a new row.

CREATE OR REPLACE FUNCTION snowflake_internal.unswitched_keys(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (rel regclass, attnum smallint, attname name, label text, key_table regclass,
                   kind text, expression text, seq regclass, default_id oid)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT * FROM snowflake_internal.key_sources(scope) WHERE NOT snowflake_internal.draws_ids(rel, attname)
$$;

-- All that a conversion in place still needs, in the order of `step`. Once the columns are wide, that
-- is the switch alone: the phases identity, default and sequence.
CREATE OR REPLACE FUNCTION snowflake_internal.conversion_statements(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (step integer, phase text, sql text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH key AS MATERIALIZED (SELECT * FROM snowflake_internal.unswitched_keys(scope)),
    serial AS (SELECT * FROM key WHERE kind = 'serial'),
    used AS MATERIALIZED (SELECT seq, how FROM snowflake_internal.sequence_users(scope)),
    statement (phase, place, sql) AS (
        SELECT * FROM snowflake_internal.widening_statements(scope)
        UNION
        SELECT 'identity', 0, format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', rel, attname)
        FROM key WHERE kind = 'identity' AND seq IS NOT NULL
        UNION
        SELECT 'default', 0, format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s',
                                    key_table, attname, '@extschema@.snowflake_nextval()'::regprocedure)
        FROM key
        UNION
        SELECT 'sequence', 0, format('DROP SEQUENCE %s', seq) FROM serial JOIN pg_class c ON c.oid = seq
        WHERE seq NOT IN (SELECT seq FROM used) AND pg_has_role(relowner, 'USAGE')
        UNION
        -- Or dropping the table would take the sequence from its other users. One that is only looked up
        -- stays with its column, where pg_get_serial_sequence finds it.
        SELECT 'sequence', 0, format('ALTER SEQUENCE %s OWNED BY NONE', seq)
        FROM serial JOIN pg_depend ON (classid, objid, refobjid, refobjsubid) = ('pg_class'::regclass, seq, rel, attnum)
        WHERE seq IN (SELECT seq FROM used WHERE how <> 'computes')
    )
    SELECT row_number() OVER (ORDER BY array_position(
               '{drop,identity,widen,restore,default,sequence,recreate,recompile,analyze,refresh}'::text[], phase),
               place, sql COLLATE "C")::integer, phase, sql
    FROM statement ORDER BY 1
$$;
