-- Keys that are unfit to take their values from snowflake_next().

CREATE OR REPLACE FUNCTION snowflake_internal.find_borrowed_key(scope snowflake_internal.scoped_column[])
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

CREATE OR REPLACE FUNCTION snowflake_internal.find_custom_default(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'custom_default', 'error', label, format('%s has a custom default or is generated: %s.', label, expression),
           'Drop the default or the expression.'
    FROM snowflake_internal.unswitched_keys(scope) WHERE kind = 'custom'
$$;
COMMENT ON FUNCTION snowflake_internal.find_custom_default(snowflake_internal.scoped_column[]) IS
    'Keys whose default does more than draw from a sequence';

CREATE OR REPLACE FUNCTION snowflake_internal.find_doubtful_key(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'doubtful_key', 'warning', label,
           format('%s is neither unique nor fed by a sequence, but will default to a new ID.', label),
           format('If it refers to other rows, only widen it, with the steps of snowflake_widen_plan(%L, %L).', rel, ARRAY[attname])
    FROM snowflake_internal.key_sources(scope)
    WHERE rel = key_table AND kind = 'none' AND NOT EXISTS (
        SELECT FROM pg_index WHERE (indrelid, indnkeyatts, indkey[0]) = (rel, 1, attnum) AND indisunique AND indpred IS NULL)
$$;
COMMENT ON FUNCTION snowflake_internal.find_doubtful_key(snowflake_internal.scoped_column[]) IS
    'Columns that look more like a reference than a key';

CREATE OR REPLACE FUNCTION snowflake_internal.find_key_trigger(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    SELECT 'key_trigger', 'warning', object, format('%s sets %s, so it may replace the new IDs.', object, label),
           'Leave the key to its default: change the trigger, or drop it after the conversion.'
    FROM unnest(scope) JOIN pg_trigger t ON tgrelid = rel, pg_describe_object(t.tableoid, t.oid, 0) object
    -- The bits are those of ROW, BEFORE and INSERT.
    WHERE is_key AND tgtype & 7 = 7 AND tgenabled <> 'D' AND tgparentid = 0 AND snowflake_internal.body_of(tgfoid) ~ format(
        '(;|\m(begin|then|else))\s*new[.]%1$s\s*:?=|\minto\s+(strict\s+)?new[.]%1$s', snowflake_internal.name_pattern(ARRAY[attname]))
$$;
COMMENT ON FUNCTION snowflake_internal.find_key_trigger(snowflake_internal.scoped_column[]) IS
    'Triggers that give a key its values';

CREATE OR REPLACE FUNCTION snowflake_internal.find_negative_key(scope snowflake_internal.scoped_column[], path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'negative_key', 'warning', label,
           format('%s holds negative values, on which snowflake_time and the other decoding functions fail.', label),
           format('Decode only the rows WHERE %I >= 0.', attname)
    FROM unnest(scope) WHERE CASE WHEN is_key AND is_root THEN 'fails' = snowflake_internal.try_query(
        format('SELECT pg_catalog.min(%I) OPERATOR(pg_catalog.>=) 0 FROM %s', attname, rel), path) END
$$;
COMMENT ON FUNCTION snowflake_internal.find_negative_key(snowflake_internal.scoped_column[], text) IS
    'Keys that hold a value which no layout can decode';
