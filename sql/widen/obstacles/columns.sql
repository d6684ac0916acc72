-- Columns that PostgreSQL can't widen.

CREATE OR REPLACE FUNCTION snowflake_internal.find_wrong_type(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'error', label,
           format('%s has %s %s, not smallint, integer or bigint.',
                  label, CASE typtype WHEN 'd' THEN 'the domain' ELSE 'type' END, type),
           'Change the column to bigint.'
    FROM unnest(scope) JOIN pg_type t ON t.oid = type WHERE NOT is_narrow AND type <> 'bigint'::regtype
$$;

-- A column of a partition key, even inside an expression, depends on its own table.
CREATE OR REPLACE FUNCTION snowflake_internal.is_in_partition_key(rel regclass, attnum smallint) RETURNS boolean
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT EXISTS (SELECT FROM pg_depend
                   WHERE (classid, objid, objsubid, refobjid, deptype) = ('pg_class'::regclass, rel, attnum, rel, 'i'))
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.find_fixed_column(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    -- The arrays, domains, ranges and composites that are built on the row type.
    WITH RECURSIVE row_type (label, type) AS (
        SELECT label, reltype FROM unnest(scope) JOIN pg_class c ON c.oid = rel WHERE is_narrow
        UNION
        SELECT label, CASE classid WHEN 'pg_type'::regclass THEN objid ELSE reltype END
        FROM row_type JOIN pg_depend ON (refclassid, refobjid) = ('pg_type'::regclass, type)
        LEFT JOIN pg_class c ON (classid, objid) = ('pg_class'::regclass, c.oid) AND relkind IN ('c', 'v', 'f')
    )
    SELECT 'error', label, format('%s cannot be widened: it is %s.', label, reason),
           'Move the rows to a table whose column is bigint.'
    FROM unnest(scope) s JOIN pg_class c ON c.oid = rel JOIN pg_attribute a ON (attrelid, a.attnum) = (rel, s.attnum),
    LATERAL (
        SELECT CASE WHEN snowflake_internal.is_in_partition_key(rel, s.attnum) THEN 'in the partition key'
                    WHEN relkind = 'f' THEN 'in a foreign table'
                    WHEN reloftype <> 0 THEN 'in a typed table'
                    WHEN attinhcount > 1 THEN 'inherited from more than one table' END
    ) obstacle (reason)
    WHERE is_narrow AND reason IS NOT NULL
    UNION
    SELECT 'error', label, format('%s is inherited: convert its parent instead.', label),
           'Convert the table that the column comes from.'
    FROM unnest(scope) WHERE rel = key_table AND NOT is_root
    UNION
    SELECT 'error', object,
           format('%s cannot be widened: %s stores the table''s row type.', label, object),
           'Store jsonb there instead. If it is an index or a materialized view, drop it until the column is bigint.'
    FROM row_type JOIN pg_depend ON (refclassid, refobjid) = ('pg_type'::regclass, type)
    JOIN pg_class c ON (classid, objid) = ('pg_class'::regclass, c.oid), pg_describe_object(classid, objid, objsubid) object
    WHERE relkind IN ('r', 'p', 'm', 'i', 'I')
      AND c.oid NOT IN (SELECT rel::oid FROM snowflake_internal.dependants(scope) WHERE kind = 'materialized view')
    UNION
    -- From 18, NOT NULL has a name. Widening hands the parent's down, and then fails to add the child's.
    SELECT 'error', label,
           format('%s cannot be widened: its own constraint %I is named unlike its parent''s.', label, own.conname),
           format('Detach %s from %s, rename the constraint to %I, and attach it again.',
                  rel, inhparent::regclass, parents.conname)
    FROM unnest(scope) s JOIN pg_inherits ON inhrelid = rel
    JOIN pg_constraint own ON (own.conrelid, own.contype, own.conkey[1]) = (rel, 'n', s.attnum)
    JOIN pg_attribute a ON (attrelid, a.attname) = (inhparent, s.attname)
    JOIN pg_constraint parents ON (parents.conrelid, parents.contype, parents.conkey[1]) = (inhparent, 'n', a.attnum)
    WHERE is_narrow AND own.conislocal AND own.coninhcount > 0 AND own.conname <> parents.conname
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.find_operator_class(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'error', 'index ' || indexrelid::regclass,
           format('%s cannot be widened: index %s has the operator class %I.', label, indexrelid::regclass, opcname),
           'Drop the index, convert, and create it with a class for bigint.'
    FROM unnest(scope) s JOIN pg_index ON indrelid = rel,
         unnest(indkey::smallint[], indclass::oid[]) key (attnum, class) JOIN pg_opclass o ON o.oid = class
    WHERE is_narrow AND key.attnum = s.attnum AND opcintype = type AND NOT opcdefault
      AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid)
$$;
