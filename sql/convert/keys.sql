-- Keys that can't take their values from snowflake_next().

CREATE FUNCTION snowflake_internal.find_borrowed_key(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'borrowed_key', 'error', label,
           format('%s takes its values from %s through foreign key %I: convert that table instead.',
                  label, confrelid::regclass, conname),
           'Converting the referenced table widens this column too.'
    FROM unnest(scope), pg_constraint, unnest(conkey, confkey) pair (referring, referenced)
    WHERE is_key AND contype = 'f' AND conparentid = 0 AND (conrelid, referring) = (rel, attnum)
      AND (confrelid, referenced) NOT IN (SELECT rel::oid, attnum FROM unnest(scope))
$$;
COMMENT ON FUNCTION snowflake_internal.find_borrowed_key(snowflake_internal.scoped_column[]) IS
    'Keys that take their values through a foreign key';

CREATE FUNCTION snowflake_internal.find_custom_default(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'custom_default', 'error', label, format('%s has a custom default or is generated: %s.', label, expression),
           'Drop the default or the expression.'
    FROM snowflake_internal.unswitched_keys(scope) WHERE kind = 'custom'
$$;
COMMENT ON FUNCTION snowflake_internal.find_custom_default(snowflake_internal.scoped_column[]) IS
    'Keys whose default does more than draw from a sequence';
