-- Building each index of a narrow column again, on the shadows.

-- An index's definition from USING on, with shadows in place of columns. PostgreSQL prints keywords in
-- upper case and names in lower case or quotes. So a name is a column's unless its neighbours make it
-- a function's, a type's, an operator class's or an option's.
CREATE OR REPLACE FUNCTION snowflake_internal.on_shadows(definition text, shadow_of jsonb, tablespace name)
    RETURNS text
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    WITH token AS (
        SELECT place, part[1] AS space, part[2] AS word,
               lag(part[2], 2, '') OVER along || lag(part[2]) OVER along AS two_before,
               lag(part[2]) OVER along AS before,
               concat(lead(part[1] || part[2]) OVER along, lead(part[2], 2) OVER along) AS after,
               bool_or(part[2] = 'USING') OVER along AS is_past_names,
               bool_or(part[2] = 'WHERE') OVER along AS is_predicate
        FROM regexp_matches(definition, '(\s*)((?:''[^'']*'')+|(?:"[^"]*")+|OPERATOR[(](?:"[^"]*"|[^")])+[)]|\w+|\S)', 'g')
            WITH ORDINALITY found (part, place)
        WINDOW along AS (ORDER BY place)
    ),
    renamed AS (
        SELECT place, is_predicate, space || CASE
                   WHEN shadow_of ? word AND before !~ '^([a-z_".:)]|COLLATE$)' AND two_before <> 'EXTRACT('
                        AND after !~ '^([(.=]| =>)'
                   THEN shadow_of ->> word
                   -- The client may read a backslash in a plain string as an escape.
                   WHEN word ~ '^''.*\\' THEN 'E' || replace(word, '\', '\\') ELSE word END AS text
        FROM token WHERE is_past_names
    )
    SELECT concat(string_agg(text, '' ORDER BY place) FILTER (WHERE NOT is_predicate),
                  ' TABLESPACE ' || quote_ident(tablespace),
                  string_agg(text, '' ORDER BY place) FILTER (WHERE is_predicate))
    FROM renamed
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.narrow_indexes(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (rel regclass, original regclass, shadow_of jsonb)
    LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_column
DECLARE
    ours CONSTANT oid[] := ARRAY(SELECT objid FROM snowflake_internal.scaffolding(ARRAY(SELECT rel FROM unnest(scope))));
BEGIN RETURN QUERY
    SELECT n.rel, i.indexrelid::regclass, n.shadow_of
    FROM (SELECT rel, array_agg(attnum) AS attnums, jsonb_object_agg(quote_ident(attname), quote_ident(shadow)) AS shadow_of
          FROM snowflake_internal.shadows(scope) WHERE is_narrow GROUP BY rel) n
    -- OFFSET keeps the conditions below from being tried on every index in the database.
    CROSS JOIN LATERAL (SELECT * FROM pg_index WHERE indrelid = n.rel OFFSET 0) i
    WHERE i.indexrelid <> ALL (ours) AND (i.indkey::smallint[] && n.attnums OR EXISTS (
        SELECT FROM pg_depend
        WHERE (classid, objid, refclassid, refobjid) = ('pg_class'::regclass, i.indexrelid, 'pg_class'::regclass, n.rel)
          AND refobjsubid = ANY (n.attnums)));
END
$$;

-- The indexes that need a twin on the shadows, and their twins. A partitioned index gets no twin: the
-- swap makes it again, empty, and attaches its partitions' twins.
--
-- The twin is named after the definition, so that it can't stand in for an index that has changed
-- since. The settings make that text the same in every session.
--
-- CREATE INDEX CONCURRENTLY can't check that the steps before it were done. So an unused sequence
-- holds the twin's name, and makes it fail, until a step that can check frees the name.
-- namesake: that sequence, or the twin, which a failed build leaves invalid.
CREATE OR REPLACE FUNCTION snowflake_internal.twin_indexes(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (rel regclass, original regclass, twin name, namesake regclass, is_built boolean, build text)
    LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 3 SET search_path = pg_catalog, pg_temp
    SET TimeZone = 'UTC' SET bytea_output = hex
    SET quote_all_identifiers = off SET standard_conforming_strings = on
    -- Each step asks many times, and planning takes longer than answering.
    SET plan_cache_mode = force_generic_plan
AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    SELECT n.rel, i.indexrelid::regclass, twin, namesake.oid::regclass, built.indisvalid IS TRUE,
           format('CREATE %sINDEX CONCURRENTLY %I ON %s%s', CASE WHEN i.indisunique THEN 'UNIQUE ' END, twin, n.rel,
                  snowflake_internal.on_shadows(definition, n.shadow_of, space.spcname))
    FROM snowflake_internal.narrow_indexes(scope) n
    CROSS JOIN LATERAL (SELECT * FROM pg_index WHERE indexrelid = n.original OFFSET 0) i
    CROSS JOIN LATERAL (SELECT * FROM pg_class WHERE oid = i.indexrelid OFFSET 0) c
    CROSS JOIN pg_get_indexdef(i.indexrelid) definition
    CROSS JOIN snowflake_internal.scaffold_name('index', definition) twin
    LEFT JOIN pg_tablespace space ON space.oid = CASE
        WHEN c.reltablespace <> 0 THEN c.reltablespace
        WHEN current_setting('default_tablespace') <> ''
            THEN (SELECT dattablespace FROM pg_database WHERE datname = current_database()) END
    LEFT JOIN pg_class namesake ON (namesake.relname, namesake.relnamespace) = (twin, c.relnamespace)
    LEFT JOIN pg_index built ON (built.indexrelid, built.indrelid) = (namesake.oid, n.rel)
    WHERE c.relkind = 'i';
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.free_twin_name(namesake regclass) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('DROP %s %s', CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'INDEX' END, namesake)
    FROM pg_class WHERE oid = namesake
$$;

-- A build, between any SETs that it needs. The client runs a build in its own session, where a setting
-- could change what a constant means.
CREATE OR REPLACE FUNCTION snowflake_internal.with_text_settings(build text) RETURNS text[]
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT array_agg(format('SET %s = %s', name, needed)) || build || array_agg(
               format('SET %s = %s', name, CASE WHEN setting = reset_val THEN 'DEFAULT' ELSE setting END))
    FROM (VALUES ('array_nulls', 'on', '[{,]NULL[,}]'), ('xmloption', 'content', '::xml')) one (name, needed, sign)
    JOIN pg_settings USING (name) WHERE build ~ sign
$$;
