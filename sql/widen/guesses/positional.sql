-- Code that takes a table's columns by position, which an online conversion changes.

CREATE FUNCTION snowflake_internal.find_positional_function(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    SELECT DISTINCT 'positional_function', 'warning', object,
           format('%s may take the columns of %s by position.', object, rel),
           'The table will have more columns until the swap, and another order after it. Make the function name them.'
    FROM unnest(scope) JOIN pg_class c ON c.oid = rel,
         format('(\w+[.])?%s\M', regexp_replace(snowflake_internal.folded(relname), '\W', '\\\&', 'g')) table_name,
         snowflake_internal.user_functions() JOIN pg_proc p ON p.oid = fn,
         snowflake_internal.describe_object(p.tableoid, p.oid) object
    WHERE is_narrow AND (prorettype = reltype OR code ~ format(
        '\minto\s+%1$s\s+(values|select)\M|(select\s|[.])\s*[*]\s+(into\s[^;]+)?from\s+%1$s', table_name))
$$;
COMMENT ON FUNCTION snowflake_internal.find_positional_function(snowflake_internal.scoped_column[]) IS
    'Functions that may rely on the number or order of a table''s columns';

CREATE FUNCTION snowflake_internal.find_whole_row_trigger(scope snowflake_internal.scoped_column[])
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
    SET standard_conforming_strings = on
AS $$
    SELECT DISTINCT 'whole_row_trigger', 'guess', object,
           format('%s inserts whole rows into a table, and would fail with one more column.', object), 'Make it name the columns.'
    FROM unnest(scope) JOIN pg_trigger t ON tgrelid = rel, snowflake_internal.body_of(tgfoid) code,
         pg_describe_object(t.tableoid, t.oid, 0) object,
         (VALUES ('\minsert\s+into\M[^;]*\m(select|values\s*[(])([^;()]|[(][^;()]*[)])*')) pattern (up_to_value)
    WHERE is_narrow AND tgenabled <> 'D' AND NOT tgisinternal AND tgparentid = 0
      -- NEW.*, or ($1).* in dynamic SQL.
      AND code ~ (up_to_value || '((\m(new|old)|[(](new|old|[$]1)[)])[.][*]|[*]\s*from\s+'
                  || snowflake_internal.name_pattern(ARRAY[tgoldtable, tgnewtable]) || ')')
$$;
COMMENT ON FUNCTION snowflake_internal.find_whole_row_trigger(snowflake_internal.scoped_column[]) IS
    'Triggers that copy a whole row into another table';
