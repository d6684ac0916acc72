-- A Django model with an AutoField finds no row with a large ID, and reports no error. Django widens
-- the column when a model gets a BigAutoField, so a narrow key shows that it has none yet. After an
-- online swap the width shows nothing, so the switch step asks about any key. It lets an empty table
-- pass, so that migrations can be replayed on a new database.
CREATE OR REPLACE FUNCTION snowflake_internal.find_django_key(
    scope snowflake_internal.scoped_column[], is_switch_step boolean, path text)
    RETURNS SETOF snowflake_internal.finding
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'guess', label,
           format('%s may be a Django AutoField, which would not find rows with the new IDs.', label),
           'Migrate the model to BigAutoField first, or leave its table out of the conversion.'
    FROM unnest(scope)
    WHERE CASE WHEN rel = key_table AND EXISTS (SELECT FROM pg_class WHERE relname = 'django_migrations')
               THEN is_narrow OR is_switch_step AND snowflake_internal.may_have_rows(rel, path) END
$$;
