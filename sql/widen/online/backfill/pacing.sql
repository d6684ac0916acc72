-- How fast a backfill goes, and how others see it.

CREATE OR REPLACE FUNCTION snowflake_internal.pacing(OUT batch_size integer, OUT pause interval, OUT max_lag bigint)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    setting text;
    given text;
    example text;
    is_valid boolean;
BEGIN
    FOR setting, example IN VALUES ('batch_size', 'a number of rows, such as 1000'), ('pause', 'a time with its unit, such as 50ms'),
                                   ('max_lag', 'a size with its unit, such as 64MB')
    LOOP
        given := nullif(btrim(current_setting('snowflake_convert.' || setting, true)), '');
        BEGIN
            CASE setting
            WHEN 'batch_size' THEN
                batch_size := coalesce(given, '5000');
                is_valid := batch_size > 0;
            WHEN 'pause' THEN
                pause := coalesce(given, '0');
                is_valid := pause = '0' OR pause BETWEEN '0' AND '1 day' AND given ~ '[a-zA-Z:]';
            ELSE
                max_lag := pg_size_bytes(given);
                is_valid := given IS NULL OR max_lag > 0 AND given ~ '[bB]';
            END CASE;
        EXCEPTION WHEN data_exception THEN
            is_valid := false;
        END;
        IF NOT is_valid THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('invalid value for parameter "snowflake_convert.%s": "%s"', setting, given),
                HINT = format('Give %s.', example);
        END IF;
    END LOOP;
END
$$;

-- Subscribers count as standbys. A receiver that replays nothing, such as a backup, does not.
CREATE OR REPLACE FUNCTION snowflake_internal.is_lag_too_great() RETURNS boolean
    LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
DECLARE
    max_lag CONSTANT bigint := (snowflake_internal.pacing()).max_lag;
BEGIN
    IF max_lag IS NULL THEN
        RETURN false;
    ELSIF NOT pg_has_role('pg_read_all_stats', 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'permission denied to see how far the standbys lag',
            HINT = format('Reset snowflake_convert.max_lag, or run: GRANT pg_read_all_stats TO %I', current_user);
    END IF;
    RETURN EXISTS (SELECT FROM pg_stat_replication WHERE pg_current_wal_lsn() - replay_lsn > max_lag);
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.pages_done(total bigint, pages_left int8multirange) RETURNS bigint
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT total - coalesce(sum(upper(pages) - lower(pages)), 0) FROM unnest(pages_left) pages
$$;

-- Shows a backfill's progress as its application_name. Every role sees this in pg_stat_activity at
-- once, and it needs no table. It lasts until the commit.
CREATE OR REPLACE FUNCTION snowflake_internal.show_progress(rel regclass, total bigint, pages_left int8multirange, activity text)
    RETURNS void
    LANGUAGE sql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off
AS $$
    SELECT set_config('application_name', format('backfill %s%%, %s: %s',
        coalesce(snowflake_internal.pages_done(total, pages_left) * 100 / nullif(total, 0), 100), activity, rel)::name, true)
$$;
