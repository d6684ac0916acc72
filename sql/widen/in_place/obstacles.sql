-- What blocks widening in place, or makes it slow.
CREATE OR REPLACE FUNCTION snowflake_internal.in_place_findings(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    -- What the refresh of each materialized view reads.
    WITH RECURSIVE reading (object, rel, is_run) AS (
        SELECT object, rel::oid, true FROM snowflake_internal.dependants(scope) JOIN pg_class c ON c.oid = rel
        WHERE kind = 'materialized view' AND relispopulated
        UNION
        SELECT object, c.oid, relkind = 'v' FROM reading JOIN pg_rewrite w ON (ev_class, rulename) = (rel, '_RETURN')
        JOIN pg_depend ON (classid, objid, refclassid) = ('pg_rewrite'::regclass, w.oid, 'pg_class'::regclass)
        JOIN pg_class c ON c.oid = refobjid WHERE is_run
    )
    -- The shadow columns would be left behind.
    SELECT 'error', label, format('%s is being converted by snowflake_convert_plan.', label),
           'Run the rest of that plan, or undo it.'
    FROM unnest(scope)
    WHERE EXISTS (SELECT FROM pg_attribute a
                  WHERE (a.attrelid, a.attname) = (rel, snowflake_internal.scaffold_name(unnest.attname, unnest.attname)))
    UNION
    -- Its row filter or column list has a narrow column.
    SELECT 'error', object, format('%s cannot be widened: it is used by %s.', used, object),
           'Take the table out of the publication, convert, and put it back, in one transaction.'
    FROM snowflake_internal.users_of_narrow(scope), snowflake_internal.describe_object(classid, objid) object
    WHERE classid = 'pg_publication_rel'::regclass
    UNION
    SELECT 'warning', object, format('%s will be refreshed, while the tables are locked.', object),
           'To put that off, first empty it with REFRESH MATERIALIZED VIEW ... WITH NO DATA.'
    FROM reading
    UNION
    SELECT 'error', object,
           format('%s cannot be refreshed: it reads %s, which is not populated.', object, rel::regclass),
           'Refresh the one that it reads, or empty it too with REFRESH MATERIALIZED VIEW ... WITH NO DATA.'
    FROM reading JOIN pg_class c ON c.oid = rel WHERE NOT relispopulated
$$;
