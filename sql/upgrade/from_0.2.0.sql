-- The library is now named without $libdir, so that pg_upgrade finds it through dynamic_library_path.
DO $$
DECLARE
    definition pg_catalog.text;
BEGIN
    FOR definition IN
        SELECT pg_catalog.pg_get_functiondef(p.oid)
        FROM pg_catalog.pg_proc p, pg_catalog.pg_depend d, pg_catalog.pg_extension e
        WHERE d.classid OPERATOR(pg_catalog.=) p.tableoid AND d.objid OPERATOR(pg_catalog.=) p.oid
          AND d.refclassid OPERATOR(pg_catalog.=) e.tableoid AND d.refobjid OPERATOR(pg_catalog.=) e.oid
          AND d.deptype OPERATOR(pg_catalog.=) 'e' AND e.extname OPERATOR(pg_catalog.=) 'pg_snowflake'
          AND p.probin IS NOT NULL
    LOOP
        EXECUTE pg_catalog.replace(definition, '''$libdir/pg_snowflake''', '''MODULE_PATHNAME''');
    END LOOP;
END
$$;
