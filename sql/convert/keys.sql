-- Keys that are unfit to take their values from the generator.

CREATE OR REPLACE FUNCTION snowflake_internal.find_unfit_key(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'error', label,
           format('%s takes its values from %s through foreign key %I: convert that table instead.',
                  label, confrelid::regclass, conname),
           'Converting the referenced table widens this column too.'
    FROM unnest(scope), pg_constraint, unnest(conkey, confkey) pair (referring, referenced)
    WHERE is_key AND contype = 'f' AND conparentid = 0 AND (conrelid, referring) = (rel, attnum)
      AND (confrelid, referenced) NOT IN (SELECT rel::oid, attnum FROM unnest(scope))
    UNION
    SELECT 'error', label, format('%s has a custom default or is generated: %s.', label, expression),
           'Drop the default or the expression.'
    FROM snowflake_internal.unswitched_keys(scope) WHERE kind = 'custom'
    UNION
    -- A default runs with the rights of whoever inserts. Roles below 16384 came with PostgreSQL.
    SELECT 'guess', 'role ' || r.oid::regrole,
           format('Role %s may insert into %s, but may not generate IDs.', r.oid::regrole, min(key_table::text)),
           format('Run: GRANT EXECUTE ON FUNCTION %s TO %s.', generator, r.oid::regrole)
    FROM snowflake_internal.unswitched_keys(scope), pg_roles r,
         CAST('@extschema@.snowflake_nextval()' AS regprocedure) generator
    WHERE r.oid >= 16384 AND has_any_column_privilege(r.oid, rel, 'INSERT')
      AND NOT has_function_privilege(r.oid, generator, 'EXECUTE')
    GROUP BY r.oid, generator
$$;

-- Keys that are set by a trigger, look like a reference or hold negative values.
CREATE OR REPLACE FUNCTION snowflake_internal.find_doubtful_key(scope snowflake_internal.scoped_column[], path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    SELECT 'warning', object, format('%s sets %s, so it may replace the new IDs.', object, label),
           'Leave the key to its default: change the trigger, or drop it after the conversion.'
    FROM unnest(scope) JOIN pg_trigger t ON tgrelid = rel, pg_describe_object(t.tableoid, t.oid, 0) object
    -- The bits are those of ROW, BEFORE and INSERT.
    WHERE is_key AND tgtype & 7 = 7 AND tgenabled <> 'D' AND tgparentid = 0 AND snowflake_internal.body_of(tgfoid) ~ format(
        '(;|\m(begin|then|else))\s*new[.]%1$s\s*:?=|\minto\s+(strict\s+)?new[.]%1$s', snowflake_internal.name_pattern(ARRAY[attname]))
    UNION
    SELECT 'warning', label,
           format('%s is neither unique nor fed by a sequence, but will default to a new ID.', label),
           format('If it refers to other rows, only widen it, with the steps of snowflake_widen_plan(%L, %L).', rel, ARRAY[attname])
    FROM snowflake_internal.key_sources(scope)
    WHERE rel = key_table AND kind = 'none' AND NOT EXISTS (
        SELECT FROM pg_index WHERE (indrelid, indnkeyatts, indkey[0]) = (rel, 1, attnum) AND indisunique AND indpred IS NULL)
    UNION
    SELECT 'warning', label,
           format('%s holds negative values, on which snowflake_time and the other decoding functions fail.', label),
           format('Decode only the rows WHERE %I >= 0.', attname)
    FROM unnest(scope) WHERE CASE WHEN is_key AND is_root THEN 'fails' = snowflake_internal.try_query(
        format('SELECT pg_catalog.min(%I) OPERATOR(pg_catalog.>=) 0 FROM %s', attname, rel), path) END
$$;
