-- What a database remembers about its IDs.

-- Sequences, because their values survive rollback and travel with every kind of copy.
-- docs/design.md has their format.
CREATE SEQUENCE snowflake_mark MINVALUE 0;
CREATE SEQUENCE snowflake_layout_epoch MINVALUE -9223372036854775808 START 0;
CREATE SEQUENCE snowflake_layout_shape MINVALUE 0;
COMMENT ON SEQUENCE snowflake_mark IS
    'No ID that this database generated is later than this Unix time, in milliseconds';
COMMENT ON SEQUENCE snowflake_layout_epoch IS 'The epoch of this database''s IDs';
COMMENT ON SEQUENCE snowflake_layout_shape IS 'The tick and fields of this database''s IDs';

SELECT pg_catalog.pg_extension_config_dump('snowflake_mark', '');
SELECT pg_catalog.pg_extension_config_dump('snowflake_layout_epoch', '');
SELECT pg_catalog.pg_extension_config_dump('snowflake_layout_shape', '');

-- Whoever dumps the database must read them, and they tell no more than an ID does.
GRANT SELECT ON SEQUENCE snowflake_mark, snowflake_layout_epoch, snowflake_layout_shape TO PUBLIC;
