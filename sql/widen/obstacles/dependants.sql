-- Dependants that are not carried across, because of their kind or their owner.
CREATE OR REPLACE FUNCTION snowflake_internal.find_fixed_dependant(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'error', object,
           format(CASE WHEN used_view IS NULL THEN '%s cannot be widened: it is used by %s.'
                       ELSE 'View %s cannot be recreated: it is used by %s.' END, used, object),
           'Drop it, and put it back once the column is bigint. In place, do it all in one transaction.'
    FROM snowflake_internal.users_of_narrow(scope), snowflake_internal.describe_object(classid, objid) object
    WHERE CASE WHEN classid = 'pg_attrdef'::regclass THEN EXISTS (
                   SELECT FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
                   WHERE d.oid = objid AND adrelid IS DISTINCT FROM used_view
                     AND (used_view IS NOT NULL OR attgenerated <> '' AND attinhcount = 0
                                                   AND snowflake_internal.column_label(adrelid, attname) <> used))
               WHEN used_view IS NULL THEN classid = 'pg_proc'::regclass
               WHEN classid = 'pg_class'::regclass THEN NOT EXISTS (
                   SELECT FROM pg_index WHERE (indexrelid, indrelid) = (objid, used_view))
               ELSE classid <> ALL ('{pg_rewrite,pg_policy,pg_trigger,pg_statistic_ext}'::regclass[]) END
    UNION
    SELECT 'error', object,
           format('%s cannot be recreated: it belongs to %s.', object, coalesce('extension ' || extname, 'another session')),
           CASE WHEN extname IS NULL THEN 'Drop it first, or end that session.'
                ELSE format('Drop the extension, or to make the view your own, run: ALTER EXTENSION %I DROP %s %s',
                            extname, upper(kind COLLATE "C"), rel) END
    FROM snowflake_internal.dependants(scope) v JOIN pg_class c ON c.oid = rel
    LEFT JOIN pg_depend d ON (classid, d.objid, deptype) = ('pg_class'::regclass, rel, 'e')
    LEFT JOIN pg_extension e ON e.oid = refobjid
    WHERE kind LIKE '%view' AND (extname IS NOT NULL OR pg_is_other_temp_schema(relnamespace))
$$;

-- What an isolation level above READ COMMITTED puts at risk. The catalogs are read with the
-- transaction's snapshot, which may be older than the locks. A view recreated from it would get back a
-- grant that has since been revoked.
CREATE OR REPLACE FUNCTION snowflake_internal.find_old_snapshot(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE WHEN object IS NULL THEN 'warning' ELSE 'error' END, coalesce(object, 'transaction'),
           format('%s: a %s transaction does not see what others have changed since it began.',
                  coalesce(object || ' cannot be recreated', 'A new foreign key or a higher ID may be missed'), level),
           'Convert after BEGIN ISOLATION LEVEL READ COMMITTED.'
    FROM current_setting('transaction_isolation') level LEFT JOIN snowflake_internal.dependants(scope) ON true
    WHERE level IN ('repeatable read', 'serializable')
$$;
