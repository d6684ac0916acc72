-- Code that makes an ID narrow. This is a search of its text, so it finds nothing for certain.

-- The code that can see an ID, with a pattern for the names under which it does.
CREATE OR REPLACE FUNCTION snowflake_internal.code_with_ids(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (classid regclass, objid oid, code text, ids text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    WITH shown AS MATERIALIZED (
        SELECT rel, col::text, reltype, snowflake_internal.word_of(relname) AS word
        FROM snowflake_internal.showing_columns(scope) JOIN pg_class c ON c.oid = rel
    ),
    body AS MATERIALIZED (SELECT * FROM snowflake_internal.user_functions()),
    sight (classid, objid, col, is_field) AS (
        SELECT 'pg_proc'::regclass, fn, col, false
        FROM (SELECT DISTINCT fn, unnest(snowflake_internal.words_of(code)) AS word FROM body) mention JOIN shown USING (word)
        UNION
        SELECT 'pg_proc', fn, col, false FROM body JOIN pg_proc p ON p.oid = fn, unnest(proargtypes::oid[]) taken
        JOIN shown ON reltype = taken
        UNION
        -- Unless it has a transition table, a trigger sees the column only as a field of NEW or OLD.
        SELECT 'pg_proc', tgfoid, col, coalesce(tgoldtable, tgnewtable) IS NULL
        FROM shown JOIN pg_trigger ON tgrelid = rel WHERE NOT tgisinternal
        UNION
        SELECT classid, objid, col, false
        FROM shown JOIN pg_attribute ON (attrelid, attname) = (rel, col::name)
        JOIN pg_depend ON (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, attnum)
        WHERE classid IN ('pg_rewrite'::regclass, 'pg_policy'::regclass, 'pg_attrdef'::regclass)
           OR classid = 'pg_trigger'::regclass AND (SELECT tgparentid = 0 FROM pg_trigger WHERE oid = objid)
    )
    SELECT classid, objid, coalesce(code, snowflake_internal.searchable(CASE classid
               WHEN 'pg_rewrite'::regclass THEN pg_get_ruledef(objid) WHEN 'pg_trigger'::regclass THEN pg_get_triggerdef(objid)
               WHEN 'pg_policy'::regclass THEN (
                   SELECT concat(pg_get_expr(polqual, polrelid), ';', pg_get_expr(polwithcheck, polrelid)) FROM pg_policy WHERE oid = objid)
               -- A sequence's default goes or is widened.
               ELSE (SELECT format('%s = %s', attname, expression)
                     FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum),
                          snowflake_internal.source_of(attrelid, attnum)
                     WHERE d.oid = objid AND kind = 'custom' AND attinhcount = 0) END)),
           ids
    FROM (SELECT classid, objid, format('(?:%s|\m(?:new|old)[.]%s)',
                     snowflake_internal.name_pattern(array_agg(col) FILTER (WHERE NOT is_field)),
                     snowflake_internal.name_pattern(array_agg(col))) AS ids
          FROM sight GROUP BY 1, 2) seeing
    LEFT JOIN body ON (classid, objid) = ('pg_proc'::regclass, fn)
$$;

-- The functions to which the code passes an ID, or a trigger's row. `passed_ids` is a pattern for it
-- in there, or NULL if the parameter is narrow and no other function of that name would take the call.
CREATE OR REPLACE FUNCTION snowflake_internal.callees(code text, ids text) RETURNS TABLE (fn oid, passed_ids text)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    WITH passed AS (
        SELECT p.oid, proname, n, snowflake_internal.is_narrow(type) AS is_narrow, argument ~ '^(new|old)$' AS is_row,
               snowflake_internal.name_pattern(ARRAY[name, '$' || place]) AS parameter
        FROM (SELECT DISTINCT called[1] FROM regexp_matches(code, '(\w+)\s*[(]', 'g') called) calls (called)
        JOIN pg_proc p ON lower(regexp_replace(proname, '[^[:ascii:]]', '_', 'g')) = called,
        snowflake_internal.lists_after('\m' || called, code) arguments,
        unnest(arguments) WITH ORDINALITY given (argument, n), snowflake_internal.parameters_of(p.oid)
        WHERE is_input AND cardinality(arguments) >= pronargs - pronargdefaults
          AND (cardinality(arguments) <= pronargs OR provariadic <> 0 OR prokind = 'p')
          AND coalesce(substring(argument FROM '^(\w+)\s*(?:=>|:=)') = name, place = n)
          AND argument ~ format('^(?:new|old)$|^(?:\w+\s*(?:=>|:=))?[\s(]*(?:\w+[.])?%s[\s)]*(?:[-+*].*)?$', ids)
    )
    SELECT DISTINCT oid, CASE WHEN is_row THEN replace(ids, '\m(?:new|old)', parameter) WHEN NOT is_narrow THEN parameter END
    FROM passed this
    WHERE NOT (is_narrow AND (is_row OR EXISTS (SELECT FROM passed WHERE (proname, n, is_narrow) = (this.proname, this.n, false))))
      -- Objects below 16384 came with PostgreSQL, whose own code needs no search.
      AND (is_narrow OR oid >= 16384)
$$;

-- Triggers that pass an ID to a function of a narrow integer. PostgreSQL resolves such a call only as
-- the trigger fires, so writes fail once the column is bigint.
CREATE OR REPLACE FUNCTION snowflake_internal.find_narrow_trigger(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    SELECT 'guess', object,
           format('%s is run by a trigger, and passes an ID to %s, which takes a narrow integer.',
                  object, fn::regprocedure),
           'Give the function that it calls a version that takes bigint.'
    FROM (SELECT tgfoid, '\m(?:new|old)[.]' || snowflake_internal.name_pattern(array_agg(attname::text)) AS ids
          FROM unnest(scope) JOIN pg_trigger ON tgrelid = rel
          WHERE is_narrow AND tgenabled <> 'D' AND NOT tgisinternal GROUP BY tgfoid) triggers,
         snowflake_internal.callees(snowflake_internal.body_of(tgfoid), ids),
         snowflake_internal.describe_object('pg_proc'::regclass, tgfoid) object
    WHERE passed_ids IS NULL
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.find_narrow_code(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    WITH RECURSIVE reached (classid, objid, code, ids, caller, depth) AS (
        SELECT classid, objid, code, snowflake_internal.with_copies(code, ids), NULL::text COLLATE "default", 0
        FROM snowflake_internal.code_with_ids(scope) WHERE code ~ ids OR code ~ '\m(new|old|insert)\M|[*]'
        UNION
        SELECT 'pg_proc', fn, body, snowflake_internal.with_copies(body, passed_ids),
               CASE WHEN passed_ids IS NULL AND classid = 'pg_proc'::regclass
                    THEN snowflake_internal.describe_object(classid, objid) END, depth + 1
        FROM reached, snowflake_internal.callees(code, ids), snowflake_internal.body_of(fn) body WHERE depth < 8
    ),
    fault (object, rank, what) AS MATERIALIZED (
        SELECT snowflake_internal.describe_object(classid, objid), 1, snowflake_internal.how_it_narrows(
                   CASE classid WHEN 'pg_proc'::regclass THEN objid ELSE 0 END, code, ids, scope, ARRAY(
                       SELECT snowflake_internal.folded(proname) FROM pg_proc
                       WHERE oid >= 16384 AND snowflake_internal.is_narrow(prorettype)))
        FROM (SELECT DISTINCT classid, objid, code, ids FROM reached) seeing
        UNION ALL
        SELECT caller, 2, format('passes an ID to %s, which takes a narrow integer', snowflake_internal.describe_object(classid, objid))
        FROM reached WHERE caller IS NOT NULL
          AND caller NOT IN (SELECT object FROM snowflake_internal.find_narrow_trigger(scope))
    )
    SELECT DISTINCT ON (object) 'warning', object, format('%s %s.', object, what),
           'Make it take bigint IDs, in the same transaction, or beforehand if online.'
    FROM fault WHERE what IS NOT NULL ORDER BY object, rank, what
$$;
