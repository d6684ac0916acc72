-- The helpers of the PL/pgSQL functions have a schema in which nobody else may create, so that no
-- role can add an overload that a superuser's call would then run.
CREATE SCHEMA snowflake_internal;
COMMENT ON SCHEMA snowflake_internal IS 'Helpers of pg_snowflake, which may change in any version';
GRANT USAGE ON SCHEMA snowflake_internal TO PUBLIC;
