-- Judging the flows in one piece of code. `ids` is a pattern for the names that hold a key's value.

-- A pattern for `ids`, and for the variables that are given one.
CREATE OR REPLACE FUNCTION snowflake_internal.with_copies(code text, ids text) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    SELECT format('(?:%s|%s)', ids, snowflake_internal.name_pattern(array_agg(target)))
    FROM snowflake_internal.value_flows(code, false, 0)
    WHERE tbl IS NULL AND target ~ '^[\w$]+$' AND value ~ format('^[\s(]*(?:select\s+)?(?:m(?:ax|in)[(])?(?:\w+[.])?%s[\s)]*$', ids)
$$;

-- How the code makes an ID narrow, as words to follow its name, or NULL. `fn` is 0 unless it is a
-- function's body. `narrow_functions` are the folded names of those that return a narrow integer.
CREATE OR REPLACE FUNCTION snowflake_internal.how_it_narrows(
    fn oid, code text, ids text, scope snowflake_internal.scoped_column[], narrow_functions text[])
    RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    WITH parameter AS (SELECT * FROM snowflake_internal.parameters_of(fn) WHERE snowflake_internal.is_narrow(type)),
    pattern AS MATERIALIZED (
        SELECT narrow_type, '(?:\w+[.])?' || ids AS id,
               '\s*(?:[<>!]?=|[<>]|\min\M|\mbetween\M|\mdistinct\s+from\M)\s*(?:\w*\s*[(]\s*)*' AS compared_with,
               '(?:\w+[.])?' || snowflake_internal.name_pattern(ARRAY(
                   SELECT name FROM parameter
                   UNION SELECT '$' || place FROM parameter WHERE is_input
                   UNION SELECT alias[1] FROM regexp_matches(code, '(\w+)\s+alias\s+for\s+[$](\d+)', 'g') alias
                         JOIN parameter ON is_input AND place::text = alias[2]
                   UNION SELECT declared[1] FROM regexp_matches(code, '(\w+)\s+(?:constant\s+)?' || narrow_type, 'g') declared
                         WHERE declared[1] <> 'as')) AS narrow,
               snowflake_internal.name_pattern(ARRAY(
                   SELECT name FROM unnest(narrow_functions) name WHERE strpos(code, name) > 0)) || '\s*[(]' AS narrow_call
        FROM (SELECT '(?:int[24]?|integer|smallint)\M') types (narrow_type)
    ),
    flow AS MATERIALIZED (
        SELECT value_flows.*, regexp_replace(value, format('%1$s%2$s|%2$s%1$s|%1$s\s*%%', id, compared_with), ' ', 'g') ~ id AS is_id
        FROM pattern, snowflake_internal.value_flows(code, NOT EXISTS (
            SELECT FROM pg_proc p JOIN pg_language l ON l.oid = prolang WHERE p.oid = fn AND lanname <> 'sql'),
            coalesce((SELECT pronamespace FROM pg_proc WHERE oid = fn), 0))
    ),
    widened AS (SELECT rel, snowflake_internal.folded(attname) COLLATE "default" FROM unnest(scope))
    SELECT CASE
        WHEN regexp_replace(code, '\mcount\s*[(][^()]*[)]', '', 'g') ~ format('%1$s[\s)]*::\s*%2$s|%1$s[\s)]*\sas\s+%2$s', id, narrow_type)
            THEN 'casts an ID to a narrow integer'
        WHEN EXISTS (SELECT FROM flow JOIN parameter ON NOT is_input AND target IN ('#' || place, name)
                     WHERE tbl IS NULL AND (is_id OR value ~ '(^|[.])[*]$' AND name ~ ids))
            THEN 'returns an ID as a narrow integer'
        WHEN code ~ format('%1$s%2$s%3$s|%3$s%2$s%1$s', id, compared_with, narrow)
          OR EXISTS (SELECT FROM flow WHERE tbl IS NULL AND is_id AND target ~ ('^' || narrow))
          OR EXISTS (SELECT FROM flow WHERE (tbl, target) IN (TABLE widened) AND value ~ ('^\s*' || narrow || '\s*$'))
          OR code ~ format('%s\s+%s', ids, narrow_type)
            THEN 'takes or holds an ID as a narrow integer'
        -- As a policy does with current_setting('app.tenant')::integer.
        WHEN EXISTS (SELECT FROM regexp_split_to_table(code, ';|\m(and|or|where|then|join|order|group|limit|union|returning)\M') term,
                                 format('(?:[)]\s*(?:::|as\s)\s*%s|%s)', narrow_type, narrow_call) narrow_value
                     WHERE CASE WHEN term ~ narrow_value THEN term ~ format('%1$s%2$s.*%3$s|%3$s.*%2$s%1$s', id, compared_with, narrow_value) END)
            THEN 'matches an ID with a value that it makes a narrow integer'
        -- As lpad(id::text, 8, '0'), id::char(8) and to_char(id, 'FM000000') do. An ID has up to 19 digits.
        WHEN code ~ format('\m(lpad|rpad|left|right)\s*[(]([^,;]*([|][|]|cast))?[\s(]*%s'
                           '[\s)]*((::|as\s)[\w\s]+)?[\s)]*,\s*1?\d(?<!19)\M', id)
          OR code ~ (id || '[\s)]*(::|\sas\s)\s*(var|bp)?char[a-z\s]*[(]1?\d(?<!19)[)]')
          OR code ~ ('\mto_char[\s(]+' || id || '[\s)]*,\s*''([^''09]*[09]){1,18}[^''09]*''')
            THEN 'cuts an ID to a fixed width'
        WHEN code ~ (id || '\s*[*][\s(]*\d\d') THEN 'multiplies an ID, which can overflow'
        WHEN code ~ (id || '\s*(<=?|\sbetween\s+\d+\s+and)[\s('']*\d{5,17}\M')
            THEN 'compares an ID with a limit that the new IDs exceed'
        ELSE (SELECT format('stores an ID in the narrow column %s', snowflake_internal.column_label(c.oid, attname))
              FROM flow, LATERAL (SELECT tbl::oid, target
                                  UNION SELECT tgrelid, substring(target FROM '^new[.](\w+)$') FROM pg_trigger
                                  WHERE tgfoid = fn AND target LIKE 'new.%') stored (rel, col)
              JOIN pg_class c ON c.oid = rel JOIN pg_attribute ON attrelid = rel AND snowflake_internal.folded(attname) = col
              WHERE is_id AND relkind IN ('r', 'p', 'f') AND (rel, col) NOT IN (TABLE widened)
                -- A string must have room for 19 digits and the value's literals.
                AND (snowflake_internal.is_narrow(atttypid) OR atttypid IN ('varchar'::regtype, 'bpchar'::regtype)
                     AND atttypmod - 4 BETWEEN 1 AND 18 + length(regexp_replace(value, '''([^'']*)''|[^'']', '\1', 'g')))
              ORDER BY 1 LIMIT 1) END
    FROM pattern
$$;
