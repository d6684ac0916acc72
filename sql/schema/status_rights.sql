-- Apart from status.sql, which an upgrade runs again. A GRANT in an upgrade would record the
-- users' own grants as the extension's, and dumps would then leave them out.

REVOKE ALL ON FUNCTION _snowflake_status() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION _snowflake_status() TO pg_monitor;
GRANT SELECT ON snowflake_status TO pg_monitor;
