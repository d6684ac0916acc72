-- Code that takes a table's columns by position, which an online conversion changes. In the patterns,
-- `tbl` matches the table's name, and those of the functions and transition tables that give its rows.

-- Whether a statement relies on the order of a table's columns. `code` has the declarations of the
-- statement's variables.
CREATE OR REPLACE FUNCTION snowflake_internal.stores_by_position(statement text, code text, tbl text) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
DECLARE
    star CONSTANT text := '(?:[.]\s*[*]|[*]\s*(?:from\M|into\M|[,)]|$)|(?:^|[(]|[)]\s*|\m(?:into\s+[\w.]+|in|all|union|query)\s+)table\s)';
    -- What follows the last INSERT's table, without RETURNING.
    inserted CONSTANT text := regexp_replace(substring(statement FROM '.*\minsert\M(.*)'), '\mreturning\M.*', '');
    names_source CONSTANT boolean := regexp_replace(statement, '(.*)\minsert\s+into\s+[\w.]+(?!.*\mreturning\M)', '\1') ~ tbl;
    variable CONSTANT text := coalesce(
        substring(regexp_replace(statement, '\m(insert|merge)\s+into\M', '', 'g') FROM '\minto\s+(?:strict\s+)?([\w.]+)'),
        substring(statement FROM '\mfor\s+([\w.]+)[\w\s,.]*\sin\M'), substring(statement FROM '([\w.]+)\s*:='));
BEGIN
    IF statement ~ format('\m(insert\s+into|copy)\s+%1$s(\s+as\s+\w+)?[\s(]*(values|select|table|with|overriding|from|to)\M'
                          '|\mmerge\s+into\s+%1$s.*\minsert\s+(values|overriding)\M|[)'']\s*::\s*%1$s|[)]\s*as\s+%1$s\s*[)]', tbl)
       OR inserted ~ star AND (names_source OR inserted ~ '[.]\s*[*]') THEN
        RETURN true;
    ELSIF variable IS NULL THEN
        RETURN false;
    ELSIF code ~ format('\m%s\s+%s(?![.])', variable, tbl) THEN
        -- Only the table's own star fits a variable of its row type.
        RETURN statement ~ '\m(select|returning|values)\M|:=\s*(row\s*)?[(]' AND NOT (statement ~ star AND names_source);
    END IF;
    RETURN statement ~ format('[*]\s*(into\s[\w\s,.]+)?from\s+(only\s+)?%1$s|%1$s.*\mreturning\s+(\w+[.])?[*]', tbl)
       AND code !~ format('\m%s\s+record\M', variable);
END
$$;

-- The code that can get hold of a row of a table that is widened. A rule or a view has had its stars
-- expanded, and is left with its casts. `declared` has a function's parameters, as if they were
-- variables.
CREATE OR REPLACE FUNCTION snowflake_internal.code_with_rows(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (classid regclass, objid oid, rel regclass, tbl text, code text, declared text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    WITH widened AS MATERIALIZED (
        SELECT c.oid AS rel, reltype, typarray, names, format('\m(?:\w+[.])?(?:%s)\M', (
                   SELECT string_agg(regexp_replace(snowflake_internal.folded(name), '\W', '\\\&', 'g'), '|')
                   FROM unnest(names) name)) COLLATE "default" AS tbl
        FROM pg_class c JOIN pg_type t ON t.oid = reltype, array_append(ARRAY(
            SELECT proname FROM pg_depend JOIN pg_proc p ON (classid, objid) = (p.tableoid, p.oid)
            WHERE (refclassid, refobjid) = (t.tableoid, reltype) AND prorettype = reltype), relname) names
        WHERE c.oid IN (SELECT rel FROM unnest(scope) WHERE is_narrow)
    ),
    body AS MATERIALIZED (
        SELECT fn, regexp_replace(code, '[(]\s*[*]\s*[)]|\mexists[\s(]*select\s*[*]', ' ', 'g') AS code
        FROM snowflake_internal.user_functions()
    ),
    sight (classid, objid, rel) AS (
        SELECT 'pg_proc'::regclass, fn, rel FROM (SELECT fn, unnest(snowflake_internal.words_of(code)) AS word FROM body) mention
        JOIN (SELECT rel, snowflake_internal.word_of(unnest(names)) COLLATE "default" AS word FROM widened) named USING (word)
        UNION
        SELECT 'pg_proc', tgfoid, rel FROM widened JOIN pg_trigger ON tgrelid = rel
        WHERE tgparentid = 0 AND NOT snowflake_internal.is_scaffolding(rel, pg_trigger.tableoid, pg_trigger.oid)
        UNION
        SELECT classid, objid, rel FROM widened JOIN pg_depend ON refclassid = 'pg_type'::regclass AND refobjid IN (reltype, typarray)
        UNION
        SELECT 'pg_rewrite', oid, rel FROM widened JOIN pg_rewrite ON ev_class = rel
    )
    SELECT classid, objid, rel,
           format('(?:%s|%s)', tbl, snowflake_internal.name_pattern(ARRAY[tgoldtable, tgnewtable])), code,
           snowflake_internal.searchable(pg_get_function_arguments(fn)
                                         || format('; new %1$s; old %1$s', tgrelid::regclass))
    FROM sight JOIN widened USING (rel) JOIN body ON (classid, objid) = ('pg_proc'::regclass, fn)
    LEFT JOIN pg_trigger ON (tgrelid, tgfoid) = (rel, fn)
    UNION ALL
    SELECT classid, objid, rel, tbl, replace(snowflake_internal.searchable(pg_get_ruledef(objid)), '.*', ''), ''
    FROM sight JOIN widened USING (rel) WHERE classid = 'pg_rewrite'::regclass
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.find_positional_code(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    WITH seeing AS MATERIALIZED (SELECT * FROM snowflake_internal.code_with_rows(scope) ORDER BY rel),
    verdict (classid, objid, what, does) AS (
        SELECT classid, objid, rel::text, snowflake_internal.stores_by_position(btrim(statement, E' \t\r\n'), declared || ';' || code, tbl)
        FROM seeing, regexp_split_to_table(code, ';|\m(begin|loop)\M') statement
        UNION
        -- What a function or a rule returns is fitted to the row type by position.
        SELECT classid, objid, rel::text, code ~ '^\s*(select|with|insert|update|delete|values)\M|\mreturn\s+(query|row|next\s+row)\M'
                                          AND code !~ '[*]|\mtable\M'
        FROM seeing JOIN pg_proc p ON (classid, objid) = (p.tableoid, p.oid) JOIN pg_class c ON (c.oid, reltype) = (rel, prorettype)
        UNION
        SELECT classid, objid, rel::text, true FROM seeing JOIN pg_rewrite w ON (classid, objid, rel) = (w.tableoid, w.oid, ev_class)
        WHERE code ~ '\mreturning\M'
        UNION
        -- Any other code that handles whole rows may do so.
        SELECT classid, objid, rel::text, NULL FROM seeing
        WHERE code ~ '(select|returning|[.,])\s*[*]|%rowtype|\mfetch\M|\m(new|old)[\s)]*::'
           OR code ~ '(^|[(;'']|query|in)\s*table\s' OR declared ~ ('^[^;]*' || tbl)
        UNION
        -- The table's name, or its row, may be an argument.
        SELECT 'pg_proc', fn, 'a table', NULL FROM snowflake_internal.user_functions()
        WHERE EXISTS (SELECT FROM unnest(scope) WHERE is_narrow)
          AND code ~ '\minsert\s+into\s*(%[\d$]*[is][%.$\w]*\s+(values|select|table)\M|[''%][^;]*[\s.][*]|[^;]*[)][.][*])'
    )
    SELECT DISTINCT ON (object) CASE WHEN does THEN 'guess' ELSE 'warning' END, object,
           format('%s %s the columns of %s by position.', object, CASE WHEN does THEN 'takes' ELSE 'may take' END, what),
           'The table will have more columns until the swap, and another order after it. '
           'Name the columns on both sides, and select into a record instead of a row type.'
    FROM (SELECT snowflake_internal.describe_object(classid, objid) AS object, what, does FROM verdict
          WHERE does IS NOT FALSE ORDER BY 1, does NULLS LAST, what = 'a table', what) worst_first
    UNION
    -- Columns of one name have shadows of one name.
    SELECT 'warning', object,
           format('%s has a NATURAL JOIN, which may compare the new bigint columns, and miss rows until those are filled.', object),
           'Join with USING instead.'
    FROM seeing, snowflake_internal.describe_object(classid, objid) object WHERE code ~ '\mnatural\s+(\w+\s+){0,2}join\M'
$$;
