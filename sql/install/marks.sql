-- What a database remembers about its IDs. These are sequences, because their values survive
-- rollback and travel with every kind of copy. docs/internals/design.md has their format.
DO $$
BEGIN
    IF snowflake_internal.version() < ARRAY[0, 1, 0] THEN
        CREATE SEQUENCE @extschema@.snowflake_mark MINVALUE 0;
        CREATE SEQUENCE @extschema@.snowflake_layout_epoch MINVALUE -9223372036854775808 START 0;
        CREATE SEQUENCE @extschema@.snowflake_layout_shape MINVALUE 0;
        COMMENT ON SEQUENCE @extschema@.snowflake_mark IS
            'No ID that this database generated is later than this Unix time, in milliseconds';
        COMMENT ON SEQUENCE @extschema@.snowflake_layout_epoch IS 'The epoch of this database''s IDs';
        COMMENT ON SEQUENCE @extschema@.snowflake_layout_shape IS 'The tick and fields of this database''s IDs';

        -- pg_dump leaves out the values of an extension's sequences unless it is told otherwise.
        IF EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_snowflake') THEN
            PERFORM pg_extension_config_dump('@extschema@.snowflake_mark', '');
            PERFORM pg_extension_config_dump('@extschema@.snowflake_layout_epoch', '');
            PERFORM pg_extension_config_dump('@extschema@.snowflake_layout_shape', '');
        END IF;
    END IF;
END
$$;
