-- Keys that can't take their values from snowflake_next(), and their old sequences.

CREATE FUNCTION snowflake_internal.find_inherited_key(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'inherited_key', 'error', label, format('%s is inherited: convert its parent instead.', label),
           'Convert the table that the column comes from.'
    FROM unnest(scope) WHERE rel = key_table AND NOT is_root
$$;
COMMENT ON FUNCTION snowflake_internal.find_inherited_key(snowflake_internal.holder[]) IS
    'Keys that belong to a parent table';

CREATE FUNCTION snowflake_internal.find_borrowed_key(scope snowflake_internal.holder[])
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
COMMENT ON FUNCTION snowflake_internal.find_borrowed_key(snowflake_internal.holder[]) IS
    'Keys that take their values through a foreign key';

CREATE FUNCTION snowflake_internal.find_custom_default(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'custom_default', 'error', label, format('%s has a custom default or is generated: %s.', label, expression),
           'Drop the default or the expression.'
    FROM snowflake_internal.sources(scope) WHERE kind = 'custom'
$$;
COMMENT ON FUNCTION snowflake_internal.find_custom_default(snowflake_internal.holder[]) IS
    'Keys whose default does more than draw from a sequence';

CREATE FUNCTION snowflake_internal.find_block_sequence(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'block_sequence', 'warning', 'sequence ' || seq,
           format('Sequence %s has an increment of %s, so an ORM may take blocks of IDs from it.', seq, seqincrement),
           'Make the application leave the key to the database first. Hibernate calls that GenerationType.IDENTITY.'
    FROM snowflake_internal.sources(scope) JOIN pg_sequence ON seqrelid = seq WHERE seqincrement > 1
$$;
COMMENT ON FUNCTION snowflake_internal.find_block_sequence(snowflake_internal.holder[]) IS
    'Sequences from which a client may take blocks of IDs';

CREATE FUNCTION snowflake_internal.find_sequence_user(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'sequence_user', CASE WHEN is_lost AND how <> 'computes' THEN 'error' ELSE 'warning' END, object,
           format(CASE WHEN is_lost THEN 'The identity sequence %s %s by %s.'
                       ELSE 'Sequence %s is kept, but will no longer follow the key, and %s by %s.' END,
                  seq, CASE how WHEN 'computes' THEN 'may also be used' ELSE 'is also used' END, object),
           CASE WHEN is_lost THEN 'The sequence goes with the identity: give its other users one of their own.'
                ELSE 'If it wants the key''s values, use snowflake_next(), snowflake_current() or RETURNING.' END
    FROM snowflake_internal.sequence_users(scope), LATERAL (
        SELECT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, seq, 'i'))
    ) identity (is_lost)
    -- Another column that draws from a kept sequence goes on as before.
    WHERE is_lost OR NOT is_column
$$;
COMMENT ON FUNCTION snowflake_internal.find_sequence_user(snowflake_internal.holder[]) IS
    'What else uses the old sequences';

CREATE FUNCTION snowflake_internal.find_lastval(scope snowflake_internal.holder[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'lastval', 'warning', object, format('%s calls lastval, which will not give the new IDs.', object),
           'Use RETURNING or snowflake_current().'
    FROM snowflake_internal.user_functions(), snowflake_internal.describe('pg_proc'::regclass, fn) object
    WHERE code ~ '\mlastval\s*[(]' AND snowflake_internal.words(code) && ARRAY(
        SELECT snowflake_internal.word_of(relname) FROM unnest(scope) JOIN pg_class c ON c.oid = rel WHERE is_key)
$$;
COMMENT ON FUNCTION snowflake_internal.find_lastval(snowflake_internal.holder[]) IS
    'Functions that learn a new key from lastval';
