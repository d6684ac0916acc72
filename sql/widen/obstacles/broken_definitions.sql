-- Views, rules, policies and triggers that can't be created once the columns are bigint. Each is
-- created on empty temporary copies of its tables, and that is rolled back.

-- `types` maps a relation's OID to the types that some of its columns get in its copy. A view may
-- rely on the primary key for GROUP BY, and a rule on any key for ON CONFLICT.
CREATE OR REPLACE FUNCTION snowflake_internal.copy_statement(rel regclass, types jsonb) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('CREATE TEMPORARY TABLE %I (%s)', relname, array_to_string(ARRAY(
        SELECT format('%I %s', attname,
                      coalesce(types -> c.oid::text ->> attname::text, format_type(atttypid, atttypmod)))
        FROM pg_attribute WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped ORDER BY attnum
    ) || ARRAY(
        SELECT format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid))
        FROM pg_constraint WHERE conrelid = rel AND contype IN ('p', 'u')), ', '))
    FROM pg_class c WHERE oid = rel
$$;

-- What comes of a definition if some columns have other types. `failure` is the error of the
-- definition or, unless `is_tried`, of a copy. `view_types` are those of the columns of the view
-- snowflake_trial, if the definition creates that.
CREATE OR REPLACE FUNCTION snowflake_internal.try_on_copies(
    definition text, rels regclass[], types jsonb, path text,
    OUT is_tried boolean, OUT failure text, OUT view_types jsonb)
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on SET client_min_messages = error
AS $$
DECLARE
    rel regclass;
BEGIN
    is_tried := false;
    FOREACH rel IN ARRAY rels LOOP
        PERFORM snowflake_internal.run_in_phase('recreate', snowflake_internal.copy_statement(rel, types), path);
        -- Only the schema changes. A search_path that found the copies would expose event triggers
        -- to the functions in the tables' schemas.
        SELECT regexp_replace(definition,
                              format('(?<=[\s(:])%s(?![\w$"(])', regexp_replace(rel::text, '\W', '\\\&', 'g')),
                              'pg_temp.' || replace(quote_ident(relname), '\', '\\'), 'g')
        INTO definition FROM pg_class WHERE oid = rel;
    END LOOP;
    is_tried := true;
    PERFORM snowflake_internal.run_in_phase('recreate', definition, path);
    SELECT jsonb_object_agg(attname, format_type(atttypid, atttypmod)) INTO view_types
    FROM pg_attribute WHERE attrelid = to_regclass('pg_temp.snowflake_trial');
    RAISE SQLSTATE 'SF001';
EXCEPTION WHEN SQLSTATE 'SF001' THEN
WHEN OTHERS THEN
    failure := translate(SQLERRM, chr(10), ' ');
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.find_broken_definition(scope snowflake_internal.scoped_column[], path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    types jsonb := (SELECT jsonb_object_agg(rel::oid, columns) FROM (
        SELECT rel, jsonb_object_agg(attname, 'bigint') AS columns
        FROM unnest(scope) WHERE is_narrow GROUP BY rel) tables);
    dependant record;
    definition text;
    copied regclass[];
    trial record;
    untried snowflake_internal.finding;
BEGIN
    FOR dependant IN SELECT * FROM snowflake_internal.dependants(scope) ORDER BY place LOOP
        definition := CASE dependant.kind
            WHEN 'rule' THEN pg_get_ruledef(dependant.objid)
            WHEN 'trigger' THEN pg_get_triggerdef(dependant.objid)
            WHEN 'policy' THEN (snowflake_internal.policy_definition(dependant.objid))[1]
            ELSE 'CREATE TEMPORARY VIEW snowflake_trial AS' || pg_get_viewdef(dependant.rel) END;
        -- The relation that the object is on must be a copy, or the real one would be locked.
        copied := ARRAY(
            SELECT DISTINCT ON (relname) c.oid FROM pg_depend JOIN pg_class c ON c.oid = refobjid
            WHERE classid = ANY ('{pg_rewrite,pg_policy,pg_trigger}'::regclass[])
              AND (objid, refclassid) = (dependant.objid, 'pg_class'::regclass)
              AND CASE c.oid WHEN dependant.rel THEN dependant.kind NOT LIKE '%view' ELSE types ? c.oid::text END
            ORDER BY relname, c.oid <> dependant.rel);
        trial := snowflake_internal.try_on_copies(definition, copied, types, path);
        IF NOT trial.is_tried THEN
            untried := ROW('warning', dependant.object,
                format('Definitions such as %s could not be tried on bigint: %s.', dependant.object, trial.failure),
                'Check in a transaction that may create temporary tables.');
        ELSIF trial.view_types IS NOT NULL THEN
            -- The views on top of this one see its new types.
            types := types || jsonb_build_object(dependant.rel::oid, trial.view_types);
        -- A copy has a row type of its own, so a failure may not be bigint's fault.
        ELSIF trial.failure IS NOT NULL AND trial.failure IS DISTINCT FROM
              (snowflake_internal.try_on_copies(definition, copied, '{}', path)).failure THEN
            RETURN NEXT ROW('guess', dependant.object,
                format('%s does not work on bigint: %s.', dependant.object, trial.failure),
                'Make what it calls take bigint, or drop it.')::snowflake_internal.finding;
        END IF;
    END LOOP;
    RETURN QUERY SELECT (untried).* WHERE untried IS NOT NULL;
END
$$;
