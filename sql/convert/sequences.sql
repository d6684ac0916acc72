-- Who else uses the sequences that the keys leave.

-- Code that may look a sequence up as it runs. The stored trees are sifted first, since printing one
-- locks its table.
CREATE OR REPLACE FUNCTION snowflake_internal.late_bound_code() RETURNS TABLE (classid regclass, objid oid, code text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    SELECT 'pg_proc'::regclass, fn, code FROM snowflake_internal.user_functions()
    UNION ALL
    SELECT classid, objid, snowflake_internal.searchable(code)
    FROM format(':funcid (%s|%s) ', 'regclass(text)'::regprocedure::oid, 'pg_get_serial_sequence'::regproc::oid) lookup,
    LATERAL (
        SELECT tableoid, oid, pg_get_expr(adbin, adrelid) FROM pg_attrdef
        -- A function of the user's may be given the name.
        WHERE adbin::text ~ lookup OR adbin::text ~ ':funcid \d{5}.*:consttype (19|25|1043) '
        UNION ALL
        SELECT tableoid, oid, pg_get_expr(typdefaultbin, 0) FROM pg_type WHERE typdefaultbin::text ~ lookup
        UNION ALL
        SELECT tableoid, oid, pg_get_constraintdef(oid) FROM pg_constraint WHERE conbin::text ~ lookup
        UNION ALL
        -- Objects below 16384 came with PostgreSQL.
        SELECT tableoid, oid, pg_get_ruledef(oid) FROM pg_rewrite WHERE oid >= 16384 AND ev_action::text ~ lookup
        UNION ALL
        SELECT tableoid, oid, concat(pg_get_expr(polqual, polrelid), ' ', pg_get_expr(polwithcheck, polrelid))
        FROM pg_policy WHERE concat(polqual, polwithcheck) ~ lookup
        UNION ALL
        SELECT tableoid, oid, pg_get_triggerdef(oid) FROM pg_trigger WHERE tgnargs > 0 AND tgparentid = 0
    ) stored (classid, objid, code)
$$;

-- Whether an object is a default that only takes numbers from a sequence. A default that calls currval
-- expects the key's value, and so does the table under a view's default.
CREATE OR REPLACE FUNCTION snowflake_internal.only_draws(classid oid, objid oid) RETURNS boolean
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT EXISTS (SELECT FROM pg_attrdef d JOIN pg_class c ON c.oid = adrelid
                   WHERE (classid, objid) = (d.tableoid, d.oid) AND relkind <> 'v'
                     AND adbin::text !~ format(':funcid %s ', 'currval'::regproc::oid))
$$;

-- Whatever else may use the keys' sequences. `how` is
--   depends: PostgreSQL knows of the use;
--   names: its code has the sequence's name;
--   mentions: its code has the same word, which is reason enough to keep the sequence;
--   computes: its code works a sequence's name out, which may be this one.
-- `is_harmless` is for a user that goes on as before if the sequence is kept, as far as can be seen.
CREATE OR REPLACE FUNCTION snowflake_internal.sequence_users(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (seq regclass, object text, how text, is_harmless boolean)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    WITH source AS MATERIALIZED (SELECT * FROM snowflake_internal.key_sources(scope)),
    old AS MATERIALIZED (
        SELECT seq, key_table, snowflake_internal.word_of(s.relname) AS seq_word, snowflake_internal.word_of(t.relname) AS table_word
        FROM (SELECT DISTINCT seq, key_table FROM source) used
        JOIN pg_class s ON s.oid = seq JOIN pg_class t ON t.oid = key_table
    ),
    other AS MATERIALIZED (
        SELECT *, snowflake_internal.words_of(code) AS words FROM snowflake_internal.late_bound_code()
        WHERE classid <> 'pg_attrdef'::regclass OR objid NOT IN (SELECT default_id FROM source WHERE default_id > 0)
    ),
    -- A name that doesn't end in _seq may be a common word, so it is sure only where a sequence belongs.
    naming AS MATERIALIZED (
        SELECT seq, classid, objid, CASE WHEN word ~ '_seq\d*$' OR code ~ format(
                   '\m((next|curr|set)val[\s(]+''[^'']*|(from|join|sequence)\s+(\w+[.])?)%s',
                   snowflake_internal.name_pattern(ARRAY[word])) THEN 'names' ELSE 'mentions' END AS how
        FROM (SELECT DISTINCT classid, objid, code, unnest(words) AS word FROM other) mention JOIN old ON word = seq_word
    ),
    -- Such code can get a table's name from its callers, or as the table's trigger.
    computing AS MATERIALIZED (
        SELECT *, ARRAY(SELECT unnest(caller.words) FROM pg_proc p, snowflake_internal.word_of(proname) callee, other caller
                        WHERE (p.tableoid, p.oid) = (other.classid, other.objid) AND callee = ANY (caller.words)) AS callers_words
        FROM other WHERE code ~ '\m(nextval|currval|setval)\s*[(](?![\s(]*''+[^'']+''+\s*(::[\w\s]+[)]?)*\s*[,)])'
    )
    SELECT seq, snowflake_internal.describe_object(classid, objid), 'depends', snowflake_internal.only_draws(classid, objid)
    FROM old JOIN pg_depend ON (refclassid, refobjid, deptype) = ('pg_class'::regclass, seq, 'n')
    WHERE classid <> 'pg_attrdef'::regclass OR objid NOT IN (SELECT default_id FROM source WHERE default_id > 0)
    UNION
    -- The column or extension that the sequence belongs to, if it isn't ours.
    SELECT seq, pg_describe_object(refclassid, refobjid, refobjsubid), 'depends', deptype = 'a'
    FROM old JOIN pg_depend ON (classid, objid) = ('pg_class'::regclass, seq)
    WHERE deptype IN ('a', 'e') AND (refobjid, refobjsubid) NOT IN (SELECT rel::oid, attnum::integer FROM source)
    UNION
    SELECT seq, snowflake_internal.describe_object(classid, objid), how, snowflake_internal.only_draws(classid, objid)
    FROM naming
    UNION
    SELECT seq, snowflake_internal.describe_object(classid, objid), 'computes',
           snowflake_internal.only_draws(classid, objid) OR NOT (table_word = ANY (words || callers_words) OR EXISTS (
               SELECT FROM pg_trigger WHERE (tgrelid, tgfoid) = (key_table, objid)))
    FROM computing, old
    WHERE (seq, classid, objid) NOT IN (SELECT seq, classid, objid FROM naming WHERE how = 'names')
      AND (table_word = ANY (words) OR code !~ 'pg_get_serial_sequence\s*[(]\s*''[^'']+''\s*(::text)?\s*,')
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.find_sequence_user(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE WHEN NOT is_lost OR how = 'computes' THEN 'warning' WHEN how = 'names' THEN 'guess' ELSE 'error' END,
           object,
           format(CASE WHEN is_lost THEN 'The identity sequence %s %s by %s.'
                       ELSE 'Sequence %s is kept, but will no longer follow the key, and %s by %s.' END,
                  seq, CASE how WHEN 'computes' THEN 'may also be used' ELSE 'is also used' END, object),
           CASE WHEN is_lost THEN 'The sequence goes with the identity: give its other users one of their own.'
                ELSE 'If it wants the key''s values, use snowflake_next(), snowflake_current() or RETURNING. '
                     'Online, replace a column''s default with a trigger, since it will run before the key''s.' END
    FROM snowflake_internal.sequence_users(scope), LATERAL (
        SELECT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, seq, 'i'))
    ) identity (is_lost)
    WHERE how <> 'mentions' AND (is_lost OR NOT is_harmless)
    UNION
    SELECT 'warning', 'sequence ' || seq,
           format('Sequence %s has an increment of %s, so an ORM may take blocks of IDs from it.', seq, seqincrement),
           'Make the application leave the key to the database first. Hibernate calls that GenerationType.IDENTITY.'
    FROM snowflake_internal.key_sources(scope) JOIN pg_sequence ON seqrelid = seq WHERE seqincrement > 1
$$;
