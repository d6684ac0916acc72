-- Users' code as text. PostgreSQL records no dependencies for it, so it can only be searched.

-- Lower case as PostgreSQL folds a name, and "_" for each character beyond ASCII. So no search depends
-- on what the locale takes for a letter, and the result also serves as an ILIKE pattern for the name.
CREATE OR REPLACE FUNCTION snowflake_internal.folded(original text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT lower(regexp_replace(original COLLATE "C", '[^[:ascii:]]', '_', 'g'))
$$;

-- Code folded, and without comments or double quotes. Strings stay, since they may be dynamic SQL.
CREATE OR REPLACE FUNCTION snowflake_internal.searchable(code text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    SELECT snowflake_internal.folded(replace(regexp_replace(
        code COLLATE "C", '(''[^'']*'')|--[^\n]*|/[*](?:[^*]|[*]+[^*/])*[*]+/', '\1 ', 'g'), '"', ''))
$$;

-- Joining on words keeps a search linear, where trying each name on each text would not.
CREATE OR REPLACE FUNCTION snowflake_internal.words_of(code text) RETURNS text[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    SELECT ARRAY(SELECT word[1] FROM regexp_matches(snowflake_internal.folded(code), '[\w$]+', 'g') word)
$$;

-- The word by which a name is sought: its longest.
CREATE OR REPLACE FUNCTION snowflake_internal.word_of(identifier text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT word FROM unnest(snowflake_internal.words_of(identifier)) word ORDER BY length(word) DESC, word LIMIT 1
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.body_of(fn oid) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT snowflake_internal.searchable(coalesce(pg_get_function_sqlbody(oid), prosrc)) FROM pg_proc WHERE oid = fn
$$;

-- The searchable functions that belong to no extension.
CREATE OR REPLACE FUNCTION snowflake_internal.user_functions() RETURNS TABLE (fn oid, language name, code text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT p.oid, lanname, snowflake_internal.body_of(p.oid)
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang
    WHERE lanname NOT IN ('c', 'internal') AND NOT pg_is_other_temp_schema(pronamespace)
      AND pronamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_proc'::regclass, p.oid, 'e'))
      -- Our own, where a script installed them.
      AND pronamespace <> 'snowflake_internal'::regnamespace
      AND NOT (proname ~ '^_?snowflake_' AND strpos(coalesce(pg_get_function_sqlbody(p.oid), prosrc), 'snowflake_internal.') > 0)
$$;

-- As pg_describe_object, but a view goes by its own name and a default by its column's.
CREATE OR REPLACE FUNCTION snowflake_internal.describe_object(classid oid, objid oid) RETURNS text
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN coalesce(
        (SELECT pg_describe_object('pg_class'::regclass, ev_class, 0) FROM pg_rewrite
         WHERE classid = 'pg_rewrite'::regclass AND oid = objid AND rulename = '_RETURN'),
        (SELECT 'generated ' || pg_describe_object('pg_class'::regclass, adrelid, adnum)
         FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
         WHERE classid = 'pg_attrdef'::regclass AND d.oid = objid AND attgenerated <> ''),
        pg_describe_object(classid, objid, 0));
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.name_pattern(names text[]) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    -- With no names, it matches nothing.
    SELECT format('(?:%s)\M', coalesce(string_agg(DISTINCT
               CASE WHEN word LIKE '$%' THEN '' ELSE '\m' END || replace(word, '$', '\$'), '|'), '\m\M'))
    FROM unnest(names) name, snowflake_internal.word_of(name) word
$$;
