-- Following a key's values through code, as far as patterns can. `code` is as searchable() gives it.

-- A list, split at the commas outside parentheses.
CREATE OR REPLACE FUNCTION snowflake_internal.split_list(list text) RETURNS text[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT btrim(item[1], E' \t\r\n')
                 FROM regexp_matches(list, '(?:[^(),]|[(](?:[^()]|[(](?:[^()]|[(][^()]*[)])*[)])*[)])+', 'g') item)
$$;

-- The lists in parentheses that follow each match of `opening`.
CREATE OR REPLACE FUNCTION snowflake_internal.lists_after(opening text, code text) RETURNS SETOF text[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    SELECT snowflake_internal.split_list(list[1]) FROM regexp_matches(
        code, opening || '\s*[(]((?:[^()]|[(](?:[^()]|[(](?:[^()]|[(][^()]*[)])*[)])*[)])*)[)]', 'g') list
$$;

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

-- The tables and views that code may mean by "table" or "schema.table", each with its columns. Among
-- namesakes, one in `home`, the schema of the code, wins.
CREATE OR REPLACE FUNCTION snowflake_internal.tables_named(name text, home oid)
    RETURNS TABLE (rel regclass, columns text[])
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT c.oid, ARRAY(SELECT snowflake_internal.folded(attname) COLLATE "default" FROM pg_attribute
                        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE reltype <> 0 AND length(relname) = length(split_part(name, '.', -1))
      AND relname ILIKE split_part(name, '.', -1) COLLATE "C"
      AND (strpos(name, '.') = 0 OR nspname ILIKE split_part(name, '.', -2) COLLATE "C")
    ORDER BY n.oid <> home FETCH FIRST ROW WITH TIES
$$;

-- The values that a statement writes, each with its column. `statement` has at most one INSERT or
-- MERGE, and its UPDATE may be a clause of that.
CREATE OR REPLACE FUNCTION snowflake_internal.written_values(statement text, home oid)
    RETURNS TABLE (value text, col text, tbl regclass)
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
DECLARE
    written CONSTANT text := substring(statement FROM '^(?:insert|merge)\s+into\s+([\w.]+)');
    inserted CONSTANT text[] := regexp_match(statement, '\minsert\M(?:\s+into\s+[\w.]+(?:\s+as\s+\w+)?)?\s*'
        '(?:[(](?!\s*select\M)([\w\s,]*)[)])?\s*(?:overriding\s+\w+\s+value\s*)?(.*)');
    items text[];
BEGIN
    FOR items IN
        SELECT snowflake_internal.lists_after('(?:^values|,)', inserted[2]) WHERE inserted[2] ~ '^values\M'
        UNION ALL
        SELECT snowflake_internal.split_list(regexp_replace(inserted[2], '^[\s(]*select\M|\m(from|returning|on\s+conflict)\M.*', '', 'g'))
        WHERE inserted[2] !~ '^values\M'
    LOOP
        RETURN QUERY SELECT pair.*, rel
        FROM snowflake_internal.tables_named(written, home),
             coalesce(snowflake_internal.split_list(inserted[1]), columns) names,
        LATERAL (
            SELECT * FROM unnest(items, names)
            UNION ALL
            -- A whole row is taken to go into columns of the same names, as in a history table.
            SELECT translate(item, '()*', '') || name, name
            FROM unnest(items) item, unnest(names) name WHERE item ~ '(^|[.])[*]$'
        ) pair;
    END LOOP;
    RETURN QUERY SELECT substr(item, strpos(item, '=') + 1), substring(item FROM '^\w+'), rel
    FROM regexp_match(statement, '\mupdate\s+(?:only\s+)?(?:([\w.]+)[\w\s]*\s)?set\s(.*)') updated,
         snowflake_internal.tables_named(coalesce(updated[1], written), home),
         unnest(snowflake_internal.split_list(regexp_replace(updated[2], '\m(from|where|returning|matched)\M.*', ''))) item;
END
$$;

-- Where each value in the code goes: to a variable (`target` is its name), to the function's result
-- (`target` is '#' and its place) or to a column (of the table `tbl`).
CREATE OR REPLACE FUNCTION snowflake_internal.value_flows(code text, is_sql boolean, home oid)
    RETURNS TABLE (value text, target text, tbl regclass)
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
                                              snowflake_internal.written_values(part, home);
            statement := concat(regexp_replace(statement, '\minsert\s+into\M.*', ''),
                                substring(statement FROM '\minsert\s+into\M.*(\mreturning\M.*)'));
        END IF;
        RETURN QUERY
            SELECT regexp_replace(assigned[2], '\m(from|where)\M.*', ''), assigned[1], NULL::regclass
            FROM regexp_matches(statement,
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
                items := coalesce((SELECT min(columns) FROM snowflake_internal.tables_named(
                    substring(list FROM '^\s*(?:\w+[.])?[*]\s*from\s+([\w.]+)'), home)), items);
            END IF;
            RETURN QUERY SELECT item, coalesce(targets[n], '#' || n), NULL::regclass
            FROM unnest(items) WITH ORDINALITY pair (item, n);
        END LOOP;
    END LOOP;
END
$$;
