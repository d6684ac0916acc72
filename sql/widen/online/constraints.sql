-- Foreign keys and checks get no twins: two foreign keys would each cascade, and fire the users'
-- triggers twice. The swap adds each again as NOT VALID, which is instant and binds every later write.
-- Its comment then says that it is to be validated, which tells it from one that never was valid.

CREATE FUNCTION snowflake_internal.validation_note() RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'snowflake_convert_plan has yet to validate this constraint. '
$$;
COMMENT ON FUNCTION snowflake_internal.validation_note() IS
    'How the comment of a constraint starts between the swap and its validation';

CREATE FUNCTION snowflake_internal.remade_constraints(scope snowflake_internal.scoped_column[]) RETURNS SETOF oid
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT c.oid
    FROM snowflake_internal.shadows(scope) s
    JOIN pg_constraint c ON c.conrelid = s.rel AND s.attnum = ANY (c.conkey)
    WHERE s.is_narrow AND c.contype IN ('c', 'f') AND NOT snowflake_internal.is_scaffolding(s.rel, c.tableoid, c.oid)
    UNION
    SELECT c.oid
    FROM snowflake_internal.twin_indexes(scope) i JOIN pg_constraint c ON c.conindid = i.original
    WHERE c.contype = 'f'
$$;
COMMENT ON FUNCTION snowflake_internal.remade_constraints(snowflake_internal.scoped_column[]) IS
    'The foreign keys and checks that the swap drops and adds again';

CREATE FUNCTION snowflake_internal.pending_validations(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (label text, statements text[])
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT label, ARRAY[
               format('ALTER TABLE %s VALIDATE CONSTRAINT %I', c.conrelid::regclass, c.conname),
               format('COMMENT ON CONSTRAINT %s IS %L', label, substr(remark, length(note) + 1))]
    FROM pg_constraint c
    LEFT JOIN pg_description d ON (d.objoid, d.classoid) = (c.oid, 'pg_constraint'::regclass),
    snowflake_internal.validation_note() note,
    LATERAL (SELECT format('%I ON %s', c.conname, c.conrelid::regclass), d.description) parts (label, remark)
    WHERE c.convalidated AND c.oid IN (SELECT snowflake_internal.remade_constraints(scope))
       OR starts_with(remark, note)
          AND ARRAY[c.conrelid, c.confrelid] && ARRAY(SELECT rel::oid FROM unnest(scope))
$$;
COMMENT ON FUNCTION snowflake_internal.pending_validations(snowflake_internal.scoped_column[]) IS
    'The constraints that are, or will be, waiting for validation after the swap';
