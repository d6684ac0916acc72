-- Dependants whose definition no longer parses once the columns are bigint. To see that without
-- changing anything, each is explained with a WITH query in place of every relation that changes.

-- The parts of a dependant's definition, each as a statement that can be explained.
CREATE OR REPLACE FUNCTION snowflake_internal.as_queries(kind text, rel regclass, objid oid) RETURNS SETOF text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('SELECT * FROM (%s) v', rtrim(pg_get_viewdef(rel), ';')) WHERE kind LIKE '%view'
    UNION ALL
    SELECT format('SELECT %s FROM %s', concat_ws(', ', pg_get_expr(polqual, rel), pg_get_expr(polwithcheck, rel)), rel)
    FROM pg_policy WHERE kind = 'policy' AND oid = objid
    UNION ALL
    SELECT format('SELECT %s FROM %s new CROSS JOIN %2$s old', condition, rel)
    FROM substring(CASE kind WHEN 'trigger' THEN pg_get_triggerdef(objid) WHEN 'rule' THEN pg_get_ruledef(objid) END
                   FROM CASE kind WHEN 'rule' THEN E'^[^\n]*\n[^\n]*\n +WHERE (.*?) DO ' ELSE ' WHEN (.*) EXECUTE FUNCTION ' END) condition
    WHERE condition IS NOT NULL
    UNION ALL
    SELECT regexp_replace(action, E'\\m(?:new|old)[.]("[^"]+"|\\w+)',
                          format(E'(SELECT \\1 FROM %s)', replace(rel::text, E'\\', E'\\\\')), 'g')
    FROM regexp_split_to_table(substring(pg_get_ruledef(objid) FROM ' DO (?:INSTEAD)? *[(]?(.*)'), E';(\n|$)') action
    WHERE kind = 'rule'
$$;
COMMENT ON FUNCTION snowflake_internal.as_queries(text, regclass, oid) IS 'A dependant''s definition, as queries';

-- `query`, reading from an empty stand-in for each of `rels`. `types` maps a relation's OID to the
-- types that some of its columns have there.
CREATE OR REPLACE FUNCTION snowflake_internal.with_stand_ins(query text, rels regclass[], types jsonb) RETURNS text
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
DECLARE
    stand_ins text[];
    rel record;
BEGIN
    FOR rel IN SELECT oid, relname FROM pg_class WHERE oid = ANY (rels::oid[]) LOOP
        query := regexp_replace(query,
            format('((?:FROM|JOIN|ONLY|,)[\s(]+)%s(?![\w$"(])', regexp_replace(rel.oid::regclass::text, '\W', '\\\&', 'g')),
            '\1' || replace(quote_ident(rel.relname), '\', '\\'), 'g');
        stand_ins := stand_ins || (
            SELECT format('%I AS (SELECT %s WHERE false)', rel.relname, string_agg(format('NULL::%s AS %I',
                       coalesce(types -> rel.oid::text ->> attname::text, format_type(atttypid, atttypmod)), attname), ', '))
            FROM pg_attribute WHERE attrelid = rel.oid AND attnum > 0 AND NOT attisdropped);
    END LOOP;
    RETURN concat('WITH ' || array_to_string(stand_ins, ', ') || ' ', query);
END
$$;
COMMENT ON FUNCTION snowflake_internal.with_stand_ins(text, regclass[], jsonb) IS
    'A query as it would be if some columns had other types';

CREATE OR REPLACE FUNCTION snowflake_internal.find_broken_definition(scope snowflake_internal.scoped_column[], path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    types jsonb := (SELECT jsonb_object_agg(rel::oid, columns) FROM (
        SELECT rel, jsonb_object_agg(attname, 'bigint') AS columns FROM unnest(scope) WHERE is_narrow GROUP BY rel) tables);
    dependant record;
    changed regclass[];
    widened text;
    result text;
BEGIN
    FOR dependant IN SELECT * FROM snowflake_internal.dependants(scope), snowflake_internal.as_queries(kind, rel, objid) query
                     ORDER BY place
    LOOP
        changed := ARRAY(
            SELECT DISTINCT refobjid FROM pg_depend
            WHERE classid = ANY ('{pg_rewrite,pg_policy,pg_trigger}'::regclass[]) AND objid = dependant.objid
              AND refclassid = 'pg_class'::regclass AND types ? refobjid::text);
        widened := snowflake_internal.with_stand_ins(dependant.query, changed, types);
        result := snowflake_internal.try_query('EXPLAIN ' || widened, path);
        -- A stand-in has no primary key and no system columns, so a failure may not be the types' fault.
        -- And its row is a record, which won't pass for the table's while that is narrow.
        IF result ~ '^42(883|804|846|725|P18)' AND result !~ '^42846.*record' AND result <> snowflake_internal.try_query(
               'EXPLAIN ' || snowflake_internal.with_stand_ins(dependant.query, changed, '{}'), path) THEN
            RETURN NEXT ROW('broken_definition', 'guess', dependant.object,
                format('%s does not work on bigint: %s.', dependant.object, substr(result, 8)),
                'Make what it calls take bigint, or drop it.')::snowflake_internal.finding;
        ELSIF result = '' AND dependant.kind LIKE '%view' THEN
            -- The views on top of this one see its new types.
            types := types || jsonb_build_object(dependant.rel::oid, snowflake_internal.query_value((
                SELECT format('SELECT pg_catalog.jsonb_object(%L::text[], ARRAY[%s]::text[]) FROM (SELECT) one LEFT JOIN (%s) v ON false',
                              array_agg(attname), string_agg(format('pg_catalog.pg_typeof(v.%I)', attname), ', '), widened)
                FROM pg_attribute WHERE attrelid = dependant.rel AND snowflake_internal.is_narrow(atttypid) AND attnum > 0
                HAVING count(*) > 0), path)::jsonb);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_internal.find_broken_definition(snowflake_internal.scoped_column[], text) IS
    'Views, rules, policies and triggers that cannot be recreated on bigint';
