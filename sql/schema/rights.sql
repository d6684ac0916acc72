-- Who may use what. This file comes last. An upgrade runs only the statements that are new, so give a
-- new object statements of its own. A GRANT on a released object would record the users' own grants
-- as the extension's, and dumps would then leave them out.

REVOKE ALL ON FUNCTION snowflake_advance(bigint), snowflake_reset(boolean) FROM PUBLIC;

REVOKE ALL ON FUNCTION _snowflake_status() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION _snowflake_status() TO pg_monitor;
GRANT SELECT ON snowflake_status TO pg_monitor;

REVOKE ALL ON FUNCTION _snowflake_problems(), snowflake_check() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION _snowflake_problems(), snowflake_check() TO pg_monitor;

-- Whoever may use a public function or view must be able to run its helpers, even where default
-- privileges withhold new functions. They run with the caller's own rights. An upgrade grants each
-- helper as it creates it.
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA snowflake_internal TO PUBLIC;
GRANT EXECUTE ON FUNCTION _snowflake_lease_until() TO PUBLIC;
