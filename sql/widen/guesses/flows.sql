-- Following a key's values through code, as far as patterns can. `code` is as searchable() gives it.

CREATE OR REPLACE FUNCTION snowflake_internal.split_list(list text) RETURNS text[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT btrim(item[1], E' \t\r\n')
                 FROM regexp_matches(list, '(?:[^(),]|[(](?:[^()]|[(](?:[^()]|[(][^()]*[)])*[)])*[)])+', 'g') item)
$$;
COMMENT ON FUNCTION snowflake_internal.split_list(text) IS 'A list, split at the commas outside parentheses';

-- The lists in parentheses that follow each match of `opening`.
CREATE OR REPLACE FUNCTION snowflake_internal.lists_after(opening text, code text) RETURNS SETOF text[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    SELECT snowflake_internal.split_list(list[1]) FROM regexp_matches(
        code, opening || '\s*[(]((?:[^()]|[(](?:[^()]|[(](?:[^()]|[(][^()]*[)])*[)])*[)])*)[)]', 'g') list
$$;
COMMENT ON FUNCTION snowflake_internal.lists_after(text, text) IS 'The arguments of each call of a name';

-- `place` counts the inputs, or the outputs. A result of a composite type counts as its fields.
CREATE OR REPLACE FUNCTION snowflake_internal.parameters_of(fn oid) RETURNS TABLE (is_input boolean, place bigint, name text, type oid)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH parameter AS (
        SELECT type, snowflake_internal.folded(name) AS name, coalesce(mode, 'i') AS mode, n
        FROM pg_proc, unnest(coalesce(proallargtypes, proargtypes::oid[]), proargnames, proargmodes)
                      WITH ORDINALITY listed (type, name, mode, n)
        WHERE oid = fn
    )
    SELECT true, row_number() OVER (ORDER BY n), name, type FROM parameter WHERE mode IN ('i', 'b', 'v')
    UNION ALL
    SELECT false, row_number() OVER (ORDER BY n), name, type FROM parameter WHERE mode IN ('o', 'b', 't')
    UNION ALL
    SELECT false, row_number() OVER (ORDER BY attnum), snowflake_internal.folded(attname::text COLLATE "default"), coalesce(atttypid, prorettype)
    FROM pg_proc p JOIN pg_type t ON t.oid = prorettype
    LEFT JOIN pg_attribute ON attrelid = typrelid AND attnum > 0 AND NOT attisdropped
    WHERE p.oid = fn AND NOT EXISTS (SELECT FROM parameter WHERE mode IN ('o', 'b', 't'))
      -- A table's or a view's row type is widened along with it.
      AND NOT EXISTS (SELECT FROM pg_class WHERE oid = typrelid AND relkind <> 'c')
$$;
COMMENT ON FUNCTION snowflake_internal.parameters_of(oid) IS 'What a function takes and returns';

CREATE OR REPLACE FUNCTION snowflake_internal.columns_named(tbl text) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT array_agg(snowflake_internal.folded(attname) COLLATE "default" ORDER BY attnum) FROM pg_attribute
    WHERE attrelid = (SELECT min(oid) FROM pg_class WHERE relname ILIKE tbl COLLATE "C") AND attnum > 0 AND NOT attisdropped
$$;
COMMENT ON FUNCTION snowflake_internal.columns_named(text) IS 'The columns of a table that some code names';

-- `statement` has at most one INSERT or MERGE, and its UPDATE may be a clause of that.
CREATE OR REPLACE FUNCTION snowflake_internal.written_values(statement text) RETURNS TABLE (value text, col text, tbl text)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
DECLARE
    written CONSTANT text := substring(statement FROM '^(?:insert|merge)\s+into\s+(?:\w+[.])?(\w+)');
    inserted CONSTANT text[] := regexp_match(statement, '\minsert\M(?:\s+into\s+[\w.]+(?:\s+as\s+\w+)?)?\s*'
        '(?:[(](?!\s*select\M)([\w\s,]*)[)])?\s*(?:overriding\s+\w+\s+value\s*)?(.*)');
    columns CONSTANT text[] := coalesce(snowflake_internal.split_list(inserted[1]), snowflake_internal.columns_named(written));
    items text[];
BEGIN
    FOR items IN
        SELECT snowflake_internal.lists_after('(?:^values|,)', inserted[2]) WHERE inserted[2] ~ '^values\M'
        UNION ALL
        SELECT snowflake_internal.split_list(regexp_replace(inserted[2], '^[\s(]*select\M|\m(from|returning|on\s+conflict)\M.*', '', 'g'))
        WHERE inserted[2] !~ '^values\M'
    LOOP
        RETURN QUERY SELECT item, name, written FROM unnest(items, columns) pair (item, name);
        -- A whole row is taken to go into columns of the same names, as in a history table.
        RETURN QUERY SELECT translate(item, '()*', '') || name, name, written
        FROM unnest(items) item, unnest(columns) name WHERE item ~ '(^|[.])[*]$';
    END LOOP;
    RETURN QUERY SELECT substr(item, strpos(item, '=') + 1), substring(item FROM '^\w+'), coalesce(updated[1], written)
    FROM regexp_match(statement, '\mupdate\s+(?:only\s+)?(?:(?:\w+[.])?(\w+)[\w\s]*\s)?set\s(.*)') updated,
         unnest(snowflake_internal.split_list(regexp_replace(updated[2], '\m(from|where|returning|matched)\M.*', ''))) item;
END
$$;
COMMENT ON FUNCTION snowflake_internal.written_values(text) IS 'The values that a statement writes, each with its column';

-- Where each value in the code goes: to a variable (`target` is its name), to the function's result
-- (`target` is '#' and its place) or to a column (of a table named `tbl`).
CREATE OR REPLACE FUNCTION snowflake_internal.value_flows(code text, is_sql boolean) RETURNS TABLE (value text, target text, tbl text)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
DECLARE
    names CONSTANT text := '([\w$.]+(?:\s*,\s*[\w$.]+)*)';
    statement text;
    items text[];
    targets text[];
    list text;
BEGIN
    FOREACH statement IN ARRAY regexp_split_to_array(code, ';|\m(begin|loop|declare)\M') LOOP
        -- What is only counted or tested goes nowhere.
        statement := regexp_replace(statement, '\mcount\s*[(][^()]*[)]|(\min|\mexists|\many|[^:]=)\s*[(]\s*select\M', ' ', 'g');
        IF statement ~ '\m(insert|update)\M' THEN
            RETURN QUERY SELECT written_values.* FROM regexp_split_to_table(statement, '(?=\m(?:insert|merge)\s+into\M)') part,
                                              snowflake_internal.written_values(part);
            statement := concat(regexp_replace(statement, '\minsert\s+into\M.*', ''),
                                substring(statement FROM '\minsert\s+into\M.*(\mreturning\M.*)'));
        END IF;
        RETURN QUERY
            SELECT regexp_replace(assigned[2], '\m(from|where)\M.*', ''), assigned[1], NULL FROM regexp_matches(statement,
                '(?:^|\mthen\M|\melse\M)\s*([\w$.]+)(?:\s+(?!if\M|where\M)[\w.%]+(?:\[\])?)?\s*(?::?=|\mdefault\M)(.*)') assigned
            WHERE NOT is_sql;

        targets := snowflake_internal.split_list(coalesce(substring(statement FROM '\minto\s+(?:strict\s+)?' || names),
                                                     substring(statement FROM '\mfor\s+' || names || '\s+in\M')));
        CONTINUE WHEN targets IS NULL AND NOT is_sql AND statement !~ '\mreturn\M';
        FOREACH list IN ARRAY (regexp_split_to_array(regexp_replace(statement, '\minto\s+(strict\s+)?' || names, ''),
                                                     '\m(select|returning|return)\M'))[2:] LOOP
            items := snowflake_internal.split_list(regexp_replace(list, '\m(from|where)\M.*', ''));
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
COMMENT ON FUNCTION snowflake_internal.value_flows(text, boolean) IS 'The assignments, results and stored values in some code';
