CREATE OR REPLACE FUNCTION snowflake_internal.online_dependant_obstacles(scope snowflake_internal.scoped_column[])
    RETURNS TABLE (object text, problem text, hint text)
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    WITH dependant AS MATERIALIZED (SELECT * FROM snowflake_internal.dependants(scope)),
    widened AS (
        SELECT oid::regclass AS rel, reltype FROM pg_class WHERE oid IN (SELECT rel FROM unnest(scope) WHERE is_narrow)
    )
    SELECT object, 'could not be refreshed without holding up writers', 'Drop it, and create it again after the swap.'
    FROM dependant WHERE kind = 'materialized view'
    UNION ALL
    -- PostgreSQL prints such a definition with a list of aliases, which would then fall on other columns.
    SELECT object, format('takes the columns of %s by position', w.rel),
           'Drop it, and after the swap, create it again so that it names the columns.'
    FROM dependant d, widened w, LATERAL (
        SELECT ev_action::text, pg_get_ruledef(oid) FROM pg_rewrite WHERE oid = d.objid AND kind NOT IN ('policy', 'trigger')
        UNION ALL
        SELECT concat(polqual, polwithcheck), concat(pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))
        FROM pg_policy WHERE oid = d.objid AND kind = 'policy'
    ) stored (tree, definition)
    WHERE tree ~ format(':(funcresulttype|row_typeid) %s ', reltype)
       OR definition ~ (regexp_replace(w.rel::text, '\W', '\\\&', 'g') || ' (\w+|"[^"]+")[(]')
       -- A join that has an alias of its own.
       OR tree ~ ':alias [{]ALIAS [^}]*[}] :rtindex' AND tree ~ format(':relid %s ', w.rel::oid) AND definition ~ '[)] (\w+|"[^"]+")[(]'
    UNION ALL
    SELECT object, format('uses the conversion''s temporary column %s.%I', rel, shadow),
           'Create it again without that column.'
    FROM snowflake_internal.shadows(scope)
    JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, rel, shadow_attnum),
         snowflake_internal.describe_object(d.classid, d.objid) object
    WHERE NOT snowflake_internal.is_scaffolding(rel, d.classid, d.objid)
    UNION ALL
    -- Any conversion refuses this for the key itself.
    SELECT object, format('uses the sequence of %s, which the swap replaces', label), 'Drop it, and create it again after the swap.'
    FROM unnest(scope) JOIN pg_depend own ON (own.classid, own.refclassid, own.refobjid, own.refobjsubid, own.deptype)
                                           = ('pg_class'::regclass, 'pg_class'::regclass, rel, attnum, 'i')
    JOIN pg_depend d ON (d.refclassid, d.refobjid) = (own.classid, own.objid),
         snowflake_internal.describe_object(d.classid, d.objid) object
    WHERE is_narrow AND NOT is_key
$$;
