-- What \df+ shows for the functions that each edition defines in its own way.

COMMENT ON FUNCTION @extschema@.snowflake_next() IS 'The next ID';
COMMENT ON FUNCTION @extschema@.snowflake_nextval() IS 'The next ID, which lastval() then gives too';
COMMENT ON FUNCTION @extschema@.snowflake_next_batch(integer) IS 'That many IDs, ascending';
COMMENT ON FUNCTION @extschema@.snowflake_current() IS 'The last ID that this connection got';
COMMENT ON FUNCTION @extschema@._snowflake_preview() IS 'Internal: above every ID so far, and no later ID is below it';
COMMENT ON FUNCTION @extschema@.snowflake_advance(bigint) IS 'Makes every later ID greater than this one';
COMMENT ON FUNCTION @extschema@.snowflake_reset(boolean) IS
    'Forgets the marks of the server and this database; later IDs may repeat earlier ones';
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint) IS 'The fields of an ID';
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint, text) IS 'The fields of an ID, in the given layout';
COMMENT ON FUNCTION @extschema@.snowflake_time(bigint) IS 'The time of an ID';
COMMENT ON FUNCTION @extschema@.snowflake_time(bigint, text) IS 'The time of an ID, in the given layout';
COMMENT ON FUNCTION @extschema@.snowflake_compose(timestamptz, integer, integer, integer) IS
    'The ID with these fields';
COMMENT ON FUNCTION @extschema@.snowflake_compose(timestamptz, integer, integer, integer, text) IS
    'The ID with these fields, in the given layout';
COMMENT ON FUNCTION @extschema@.snowflake_min(timestamptz) IS 'The first ID of the tick that holds this time';
COMMENT ON FUNCTION @extschema@.snowflake_min(timestamptz, text) IS
    'The first ID of the tick that holds this time, in the given layout';
COMMENT ON FUNCTION @extschema@.snowflake_max(timestamptz) IS 'The last ID of the tick that holds this time';
COMMENT ON FUNCTION @extschema@.snowflake_max(timestamptz, text) IS
    'The last ID of the tick that holds this time, in the given layout';
COMMENT ON FUNCTION @extschema@.snowflake_layout_info() IS 'Canonical text, lifetime and capacity';
COMMENT ON FUNCTION @extschema@.snowflake_layout_info(text) IS
    'Canonical text, lifetime and capacity, in the given layout';
COMMENT ON FUNCTION @extschema@.snowflake_during(bigint, tstzrange) IS 'Whether an ID''s time is in a period';
COMMENT ON FUNCTION @extschema@.snowflake_during(bigint, tstzrange, text) IS
    'Whether an ID''s time is in a period, in the given layout';
COMMENT ON FUNCTION @extschema@._snowflake_status() IS 'Internal: the row of snowflake_status';
COMMENT ON FUNCTION @extschema@._snowflake_lease_until() IS 'Internal: the last column of snowflake_status';
COMMENT ON FUNCTION @extschema@._snowflake_problems() IS 'Internal: what is wrong with the generator';
COMMENT ON FUNCTION @extschema@.snowflake_to_text(bigint, text) IS 'An ID in base62 or base32';
COMMENT ON FUNCTION @extschema@.snowflake_from_text(text, text) IS 'The ID that base62 or base32 text stands for';
