CREATE OR REPLACE FUNCTION snowflake_internal.announce_unseen() RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE NOTICE 'some things that new IDs can break cannot be checked' USING DETAIL = concat_ws(chr(10),
        'Application models must be 64-bit first: Django''s AutoField must become BigAutoField.',
        'Any logical subscribers must be converted first, or replication stops at the first new ID.',
        'References without a foreign key stay narrow, and are warned of only if their names give them away.',
        'Clients that call currval or lastval must use RETURNING.',
        'Old IDs decode to the epoch, so retention by time would delete their rows.',
        'Functions are only searched as text, which misses computed SQL and operators on integer[], for example.');
END
$$;
COMMENT ON FUNCTION snowflake_internal.announce_unseen() IS 'Tells what no check can see';

-- Going back to a sequence needs this number, since the rows with the highest keys may be deleted.
-- Call it once the tables are locked, and before their sequences are dropped.
CREATE OR REPLACE FUNCTION snowflake_internal.announce_last_values(
    scope snowflake_internal.scoped_column[]) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    last_values CONSTANT text := (
        SELECT string_agg(label || ' = ' || pg_sequence_last_value(seq), ', ' ORDER BY label)
        FROM snowflake_internal.key_sources(scope)
        WHERE rel = key_table AND has_sequence_privilege(seq, 'SELECT, USAGE'));
BEGIN
    IF last_values IS NOT NULL THEN
        RAISE NOTICE 'last values from the old sequences: %', last_values;
        -- Migration tools hide notices.
        RAISE LOG 'last values from the old sequences: %', last_values;
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_internal.announce_last_values(snowflake_internal.scoped_column[]) IS
    'Tells where the keys'' sequences stopped';
