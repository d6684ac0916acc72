-- This file comes last. Whoever may use a public function or view must be able to run its helpers,
-- even where default privileges withhold new functions. They run with the caller's own rights.
GRANT EXECUTE ON ALL ROUTINES IN SCHEMA snowflake_internal TO PUBLIC;
GRANT EXECUTE ON FUNCTION _snowflake_lease_until() TO PUBLIC;
