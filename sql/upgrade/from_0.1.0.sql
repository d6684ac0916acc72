-- What only an upgrade from 0.1.0 needs. The files of sql/install follow, except these, whose
-- objects 0.1.0 already has as they are:
-- unchanged: core/marks.sql
-- unchanged: core/generate.sql
-- unchanged: core/status_rights.sql
-- unchanged: core/text.sql

DROP FUNCTION _snowflake_announce(regclass, name), _snowflake_check_rejects(oid, name, bigint),
    _snowflake_column(regclass, name), _snowflake_destinations(regclass, name, bigint),
    _snowflake_partition_ranges(regclass), _snowflake_schema_blockers(regclass, name),
    _snowflake_scope(regclass, name), _snowflake_slices(text, timestamptz, timestamptz, interval),
    _snowflake_sources(regclass, name), _snowflake_statements(regclass, name),
    _snowflake_value_blockers(regclass, name);
