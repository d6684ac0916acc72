-- Foreign keys and checks get no twins: two foreign keys would each cascade, and fire the users'
-- triggers twice. The swap adds each again as NOT VALID, which is instant and binds every later write.
-- Its comment then says that it is to be validated, which tells it from one that never was valid.

-- How the comment of a constraint starts between the swap and its validation. Before 18, a partitioned
-- table's foreign key can't be NOT VALID. So the swap puts a copy on each partition, `levels_up` below
-- the table. Once all are valid, the table's own adopts them.
CREATE OR REPLACE FUNCTION snowflake_internal.validation_note(levels_up integer) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE levels_up WHEN 0 THEN 'snowflake_convert_plan has yet to validate this constraint. '
                ELSE format('snowflake_convert_plan has yet to move this constraint up %s level(s). ', levels_up) END
$$;

-- The foreign keys and checks that the swap drops and adds again, and whether it adds them to each
-- partition.
CREATE OR REPLACE FUNCTION snowflake_internal.remade_constraints(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (constraint_id oid, is_split boolean)
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT oid, contype = 'f' AND current_setting('server_version_num')::integer < 180000
                AND EXISTS (SELECT FROM snowflake_internal.with_partitions(conrelid) WHERE depth > 0 AND has_rows)
    FROM pg_constraint WHERE conparentid = 0 AND coninhcount = 0 AND oid = ANY (ARRAY(
        SELECT c.oid FROM unnest(scope) s JOIN pg_constraint c ON c.conrelid = s.rel AND s.attnum = ANY (c.conkey)
        WHERE s.is_narrow AND c.contype IN ('c', 'f')
        UNION
        SELECT c.oid FROM snowflake_internal.narrow_indexes(scope) i JOIN pg_constraint c ON c.conindid = i.original WHERE c.contype = 'f'
        EXCEPT
        SELECT objid FROM snowflake_internal.scaffolding(ARRAY(SELECT rel FROM unnest(scope)))))
$$;

-- Adds a constraint like `model` to a table, without reading its rows.
CREATE OR REPLACE FUNCTION snowflake_internal.readding_statements(model oid, rel regclass, remark text) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[
        format('ALTER TABLE %s ADD CONSTRAINT %I %s%s', rel, conname, pg_get_constraintdef(oid),
               CASE WHEN convalidated AND EXISTS (SELECT FROM snowflake_internal.with_partitions(rel) WHERE has_rows) THEN ' NOT VALID' END),
        format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, rel, remark)]
    FROM pg_constraint WHERE oid = model
$$;

-- The constraints that wait for validation. `home` is the table that the constraint belongs on, and
-- `remark` its own comment.
CREATE OR REPLACE FUNCTION snowflake_internal.noted_constraints(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (constraint_id oid, home regclass, label text, remark text)
    LANGUAGE sql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
AS $$
    SELECT c.oid, home, format('%I ON %s', conname, home), substr(description, length(note) + 1)
    FROM pg_description d JOIN pg_constraint c ON (d.objoid, d.classoid) = (c.oid, 'pg_constraint'::regclass),
         coalesce(substring(description FROM '^[^.]* up ([0-9]{1,3}) level')::integer, 0) levels_up,
         snowflake_internal.validation_note(levels_up) note,
         -- A partition that has been detached keeps its copy.
         coalesce((snowflake_internal.with_ancestors(conrelid))[levels_up + 1], conrelid::regclass) home
    WHERE starts_with(description, note) AND ARRAY[conrelid, confrelid] && ARRAY(SELECT rel::oid FROM unnest(scope))
$$;

-- What validating the constraints takes next. If there are `tables` to lock, the statements read no
-- rows, and belong in one transaction. Both results are NULL when all is done.
CREATE OR REPLACE FUNCTION snowflake_internal.next_validation(
    scope snowflake_internal.scoped_column[], OUT statements text[], OUT tables regclass[])
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH copy AS MATERIALIZED (
        SELECT *, conrelid::regclass AS rel, format('COMMENT ON CONSTRAINT %I ON %s IS ', conname, conrelid::regclass) AS comment_on,
               format('ALTER TABLE IF EXISTS %s VALIDATE CONSTRAINT %I', conrelid::regclass, conname) AS validate
        FROM snowflake_internal.noted_constraints(scope) JOIN pg_constraint ON oid = constraint_id
    ),
    model AS (
        SELECT *, ARRAY(SELECT member FROM snowflake_internal.with_partitions(confrelid)) AS referenced
        FROM (SELECT * FROM copy WHERE home <> rel ORDER BY oid LIMIT 1) oldest
    )
    SELECT statements, tables FROM (
        -- A partition that is newer than the swap.
        SELECT 1, snowflake_internal.readding_statements(oid, member, snowflake_internal.validation_note(depth) || remark), member || referenced
        FROM model, snowflake_internal.with_partitions(home)
        WHERE has_rows AND (member, label) NOT IN (SELECT rel, label FROM copy)
        UNION ALL
        SELECT 2, array_agg(validate ORDER BY oid), '{}' FROM copy WHERE NOT convalidated
        UNION ALL
        SELECT 3, array_agg(comment_on || quote_literal(remark)), '{}' FROM copy WHERE home = rel
        UNION ALL
        SELECT 4, ARRAY(SELECT comment_on || 'NULL' FROM copy WHERE copy.label = model.label) || ARRAY[
                   format('ALTER TABLE %s ADD CONSTRAINT %I %s', home, conname, pg_get_constraintdef(oid)),
                   format('COMMENT ON CONSTRAINT %s IS %L', label, remark)],
               ARRAY(SELECT member FROM snowflake_internal.with_partitions(home)) || referenced
        FROM model
    ) remaining (stage, statements, tables) WHERE statements IS NOT NULL ORDER BY stage LIMIT 1
$$;
