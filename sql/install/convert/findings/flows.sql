-- Following a key's values through code, as far as patterns can. `ids` is always a pattern for the
-- names that hold such a value, and `code` is as searchable() gives it.

CREATE FUNCTION snowflake_internal.name_pattern(names text[]) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    -- With no names, it matches nothing.
    SELECT format('(?:%s)\M', coalesce(string_agg(DISTINCT
               CASE WHEN word LIKE '$%' THEN '' ELSE '\m' END || replace(word, '$', '\$'), '|'), '\m\M'))
    FROM unnest(names) name, snowflake_internal.word_of(name) word
$$;
COMMENT ON FUNCTION snowflake_internal.name_pattern(text[]) IS 'A regular expression for any of some names';

CREATE FUNCTION snowflake_internal.is_narrow(type oid) RETURNS boolean
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY[oid, typbasetype] && '{smallint,integer,smallint[],integer[]}'::regtype[]::oid[] FROM pg_type WHERE oid = type
$$;
COMMENT ON FUNCTION snowflake_internal.is_narrow(oid) IS 'Whether a type is a narrow integer, or a domain or array of one';

CREATE FUNCTION snowflake_internal.items(list text) RETURNS text[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT btrim(item[1], E' \t\r\n')
                 FROM regexp_matches(list, '(?:[^(),]|[(](?:[^()]|[(](?:[^()]|[(][^()]*[)])*[)])*[)])+', 'g') item)
$$;
COMMENT ON FUNCTION snowflake_internal.items(text) IS 'A list, split at the commas outside parentheses';

-- The lists in parentheses that follow each match of `opening`.
CREATE FUNCTION snowflake_internal.lists_after(opening text, code text) RETURNS SETOF text[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT snowflake_internal.items(list[1]) FROM regexp_matches(
        code, opening || '\s*[(]((?:[^()]|[(](?:[^()]|[(](?:[^()]|[(][^()]*[)])*[)])*[)])*)[)]', 'g') list
$$;
COMMENT ON FUNCTION snowflake_internal.lists_after(text, text) IS 'The arguments of each call of a name';

-- `place` counts the inputs, or the outputs. A result of a composite type counts as its fields.
CREATE FUNCTION snowflake_internal.parameters(fn oid) RETURNS TABLE (is_input boolean, place bigint, name text, type oid)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH parameter AS (
        SELECT type, lower(name) AS name, coalesce(mode, 'i') AS mode, n
        FROM pg_proc, unnest(coalesce(proallargtypes, proargtypes::oid[]), proargnames, proargmodes)
                      WITH ORDINALITY listed (type, name, mode, n)
        WHERE oid = fn
    )
    SELECT true, row_number() OVER (ORDER BY n), name, type FROM parameter WHERE mode IN ('i', 'b', 'v')
    UNION ALL
    SELECT false, row_number() OVER (ORDER BY n), name, type FROM parameter WHERE mode IN ('o', 'b', 't')
    UNION ALL
    SELECT false, row_number() OVER (ORDER BY attnum), lower(attname), coalesce(atttypid, prorettype)
    FROM pg_proc p JOIN pg_type t ON t.oid = prorettype
    LEFT JOIN pg_attribute ON attrelid = typrelid AND attnum > 0 AND NOT attisdropped
    WHERE p.oid = fn AND NOT EXISTS (SELECT FROM parameter WHERE mode IN ('o', 'b', 't'))
      -- A table's or a view's row type is widened along with it.
      AND NOT EXISTS (SELECT FROM pg_class WHERE oid = typrelid AND relkind <> 'c')
$$;
COMMENT ON FUNCTION snowflake_internal.parameters(oid) IS 'What a function takes and returns';

CREATE FUNCTION snowflake_internal.columns_named(tbl text) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT array_agg(lower(attname) COLLATE "default" ORDER BY attnum) FROM pg_attribute
    WHERE attrelid = (SELECT min(oid) FROM pg_class WHERE relname = tbl::name) AND attnum > 0 AND NOT attisdropped
$$;
COMMENT ON FUNCTION snowflake_internal.columns_named(text) IS 'The columns of a table that some code names';

-- Where each value in the code goes: to a variable (`target` is its name), to the function's result
-- (`target` is '#' and its place) or to a column (of a table named `tbl`).
CREATE FUNCTION snowflake_internal.flows(code text, is_sql boolean) RETURNS TABLE (value text, target text, tbl text)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    names CONSTANT text := '([\w$.]+(?:\s*,\s*[\w$.]+)*)';
    statement text;
    inserted text[];
    items text[];
    columns text[];
    targets text[];
    list text;
BEGIN
    FOREACH statement IN ARRAY regexp_split_to_array(code, ';|\m(begin|loop|declare)\M') LOOP
        -- What is only counted or tested goes nowhere.
        statement := regexp_replace(statement, '\mcount\s*[(][^()]*[)]|(\min|\mexists|\many|[^:]=)\s*[(]\s*select\M', ' ', 'g');
        inserted := regexp_match(statement, '\minsert\s+into\s+(?:\w+[.])?(\w+)\s*(?:[(]([\w\s,]*)[)])?(.*)');
        IF inserted IS NOT NULL THEN
            columns := coalesce(snowflake_internal.items(inserted[2]), snowflake_internal.columns_named(inserted[1]));
            items := coalesce(
                (SELECT snowflake_internal.lists_after('^\s*values', inserted[3]) LIMIT 1),
                snowflake_internal.items(regexp_replace(inserted[3], '^[\s(]*select\M|\m(from|returning)\M.*', '', 'g')));
            -- A whole row is taken to go into columns of the same names, as in a history table.
            RETURN QUERY SELECT translate(item, '()*', '') || col, col, inserted[1]
                FROM unnest(items) item, unnest(columns) col WHERE item ~ '(^|[.])[*]$';
            RETURN QUERY SELECT item, col, inserted[1] FROM unnest(items, columns) pair (item, col);
            statement := concat(left(statement, regexp_instr(statement, '\minsert\s') - 1),
                                substring(inserted[3] FROM '\mreturning\M.*'));
        END IF;
        RETURN QUERY
            SELECT substr(item, strpos(item, '=') + 1), substring(item FROM '^\w+'), updated[1]
            FROM regexp_match(statement, '\mupdate\s+(?:only\s+)?(?:\w+[.])?(\w+)[\w\s]*\sset\s(.*)') updated,
                 unnest(snowflake_internal.items(regexp_replace(updated[2], '\m(from|where|returning)\M.*', ''))) item;
        RETURN QUERY
            SELECT regexp_replace(assigned[2], '\m(from|where)\M.*', ''), assigned[1], NULL FROM regexp_matches(statement,
                '(?:^|\mthen\M|\melse\M)\s*([\w$.]+)(?:\s+(?!if\M|where\M)[\w.%]+(?:\[\])?)?\s*(?::?=|\mdefault\M)(.*)') assigned
            WHERE NOT is_sql;

        targets := snowflake_internal.items(coalesce(substring(statement FROM '\minto\s+(?:strict\s+)?' || names),
                                                     substring(statement FROM '\mfor\s+' || names || '\s+in\M')));
        CONTINUE WHEN targets IS NULL AND NOT is_sql AND statement !~ '\mreturn\M';
        FOREACH list IN ARRAY (regexp_split_to_array(regexp_replace(statement, '\minto\s+(strict\s+)?' || names, ''),
                                                     '\m(select|returning|return)\M'))[2:] LOOP
            items := snowflake_internal.items(regexp_replace(list, '\m(from|where)\M.*', ''));
            -- A star gives its columns one by one, unless it is in a subquery or fills a single record.
            IF regexp_count(statement, '\mselect\M') = 1 AND cardinality(targets) IS DISTINCT FROM 1 THEN
                items := coalesce(snowflake_internal.columns_named(
                    substring(list FROM '^\s*(?:\w+[.])?[*]\s*from\s+(?:\w+[.])?(\w+)')), items);
            END IF;
            RETURN QUERY SELECT item, coalesce(targets[n], '#' || n), NULL FROM unnest(items) WITH ORDINALITY pair (item, n);
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.flows(text, boolean) IS 'The assignments, results and stored values in some code';

-- `ids`, and the variables that are given one.
CREATE FUNCTION snowflake_internal.with_copies(code text, ids text) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('(?:%s|%s)', ids, snowflake_internal.name_pattern(array_agg(target)))
    FROM snowflake_internal.flows(code, false)
    WHERE tbl IS NULL AND target ~ '^[\w$]+$' AND value ~ format('^[\s(]*(?:select\s+)?(?:m(?:ax|in)[(])?(?:\w+[.])?%s[\s)]*$', ids)
$$;
COMMENT ON FUNCTION snowflake_internal.with_copies(text, text) IS 'A pattern for some names and their copies';

-- How the code makes an ID narrow, as words to follow its name, or NULL. `fn` is 0 unless it is a
-- function's body. `widened` lists the columns that will be bigint, as 'table.column'.
CREATE FUNCTION snowflake_internal.narrowing(fn oid, code text, ids text, widened text[]) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH parameter AS (SELECT * FROM snowflake_internal.parameters(fn) WHERE snowflake_internal.is_narrow(type)),
    pattern AS MATERIALIZED (
        SELECT narrow_type, '(?:\w+[.])?' || ids AS id,
               '\s*(?:[<>!]?=|[<>]|\min\M|\mbetween\M|\mdistinct\s+from\M)\s*(?:\w*\s*[(]\s*)*' AS compared_with,
               '(?:\w+[.])?' || snowflake_internal.name_pattern(ARRAY(
                   SELECT name FROM parameter
                   UNION SELECT '$' || place FROM parameter WHERE is_input
                   UNION SELECT alias[1] FROM regexp_matches(code, '(\w+)\s+alias\s+for\s+[$](\d+)', 'g') alias
                         JOIN parameter ON is_input AND place::text = alias[2]
                   UNION SELECT declared[1] FROM regexp_matches(code, '(\w+)\s+(?:constant\s+)?' || narrow_type, 'g') declared
                         WHERE declared[1] <> 'as')) AS narrow
        FROM (SELECT '(?:int[24]?|integer|smallint)\M') types (narrow_type)
    ),
    flow AS MATERIALIZED (
        SELECT flows.*, regexp_replace(value, format('%1$s%2$s|%2$s%1$s', id, compared_with), ' ', 'g') ~ id AS is_id
        FROM pattern, snowflake_internal.flows(code, NOT EXISTS (
            SELECT FROM pg_proc p JOIN pg_language l ON l.oid = prolang WHERE p.oid = fn AND lanname <> 'sql'))
    )
    SELECT CASE
        WHEN regexp_replace(code, '\mcount\s*[(][^()]*[)]', '', 'g') ~ format('%1$s[\s)]*::\s*%2$s|%1$s[\s)]*\sas\s+%2$s', id, narrow_type)
            THEN 'casts an ID to a narrow integer'
        WHEN EXISTS (SELECT FROM flow JOIN parameter ON NOT is_input AND target IN ('#' || place, name)
                     WHERE tbl IS NULL AND (is_id OR value ~ '(^|[.])[*]$' AND name ~ ids))
            THEN 'returns an ID as a narrow integer'
        WHEN code ~ format('%1$s%2$s%3$s|%3$s%2$s%1$s', id, compared_with, narrow)
          OR EXISTS (SELECT FROM flow WHERE tbl IS NULL AND is_id AND target ~ ('^' || narrow))
          OR EXISTS (SELECT FROM flow WHERE tbl || '.' || target = ANY (widened) AND value ~ ('^\s*' || narrow || '\s*$'))
          OR code ~ format('%s\s+%s', ids, narrow_type)
            THEN 'takes or holds an ID as a narrow integer'
        WHEN code ~ (id || '\s*[*][\s(]*\d\d') THEN 'multiplies an ID, which can overflow'
        WHEN code ~ (id || '\s*(<=?|\sbetween\s+\d+\s+and)[\s('']*\d{5,17}\M')
            THEN 'compares an ID with a limit that the new IDs exceed'
        ELSE (SELECT format('stores an ID in the narrow column %s', snowflake_internal.label(c.oid, attname))
              FROM flow, LATERAL (SELECT oid, target FROM pg_class WHERE relname = tbl::name
                                  UNION SELECT tgrelid, substring(target FROM '^new[.](\w+)$') FROM pg_trigger
                                  WHERE tgfoid = fn AND target LIKE 'new.%') stored (rel, col)
              JOIN pg_class c ON c.oid = rel JOIN pg_attribute ON attrelid = rel AND lower(attname) = col
              WHERE is_id AND relkind IN ('r', 'p', 'f') AND lower(relname || '.' || attname) <> ALL (widened)
                -- A string must have room for 19 digits and the value's literals.
                AND (snowflake_internal.is_narrow(atttypid) OR atttypid IN ('varchar'::regtype, 'bpchar'::regtype)
                     AND atttypmod - 4 BETWEEN 1 AND 18 + length(regexp_replace(value, '''([^'']*)''|[^'']', '\1', 'g')))
              ORDER BY 1 LIMIT 1) END
    FROM pattern
$$;
COMMENT ON FUNCTION snowflake_internal.narrowing(oid, text, text, text[]) IS 'How some code makes an ID narrow';
