-- Going back to a sequence needs its last value, since the rows with the highest keys may be deleted.
-- Call it once the tables are locked, and before their sequences are dropped.
CREATE OR REPLACE FUNCTION snowflake_internal.announce_last_values(
    scope snowflake_internal.scoped_column[]) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    last_values CONSTANT text := (
        SELECT string_agg(label || ' = ' || snowflake_internal.query_value(
                   'SELECT last_value FROM ' || seq, 'pg_catalog, pg_temp'), ', ' ORDER BY label)
        FROM snowflake_internal.key_sources(scope)
        WHERE rel = key_table AND has_sequence_privilege(seq, 'SELECT'));
BEGIN
    IF last_values IS NOT NULL THEN
        RAISE NOTICE 'last values from the old sequences: %', last_values;
        -- Migration tools hide notices.
        RAISE LOG 'last values from the old sequences: %', last_values;
    END IF;
END
$$;
