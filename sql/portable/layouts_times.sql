-- A layout's epoch and tick, in every spelling that the native edition takes from the crate jiff.
-- PostgreSQL's own input functions take others, and fail where these must give NULL.

-- Reads 12, 12:30, 123059.5 and the like.
CREATE OR REPLACE FUNCTION snowflake_internal.clock_seconds(clock text) RETURNS numeric
    IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN clock ~ ('^[0-9]{2}(|(:|)[0-5][0-9]'
                              '|(:[0-5][0-9]:|[0-5][0-9])[0-5][0-9]([.][0-9]{1,9}|))$')
        THEN left(clock, 2)::integer * 3600
             + ('0' || substr(replace(clock, ':', ''), 3, 2))::integer * 60
             + ('0' || substr(replace(clock, ':', ''), 5))::numeric END;

CREATE OR REPLACE FUNCTION snowflake_internal.epoch_in_ms(epoch text) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    part text[];
    day date;
    clock numeric;
    zone numeric;
BEGIN
    IF epoch ~ '^([+-]|)0*[0-9]{1,18}$' THEN
        -- Those could be a year, YYYYMMDD or Unix seconds.
        RETURN CASE WHEN NOT epoch::bigint
            <@ '{[1900,3000),[19000101,30000101),[100000000,100000000000)}'::int8multirange
            THEN epoch::bigint END;
    END IF;
    part := regexp_match(replace(replace(epoch, ' +', '+'), ' -', '-'),
        '^([+]00|)([0-9]{4})(-|)(0[1-9]|1[0-2])(-|)([0-9]{2})'
        '([t ]([0-9:.]+)(z|([+-])([0-9:.]+)|)|)'
        '([[][a-z_][a-z0-9_-]*=[a-z0-9]+(-[a-z0-9]+)*])*( utc)*$');
    -- make_date has no year 0, and the calendar repeats after 400 years or 146097 days.
    day := make_date(part[2]::integer + 400, part[4]::integer, 1) - 146098 + part[6]::integer;
    -- A leap second counts as the one before it.
    clock := snowflake_internal.clock_seconds(
        regexp_replace(coalesce(part[8], '00'), '^(..:..:|[0-9]{4})60', $re$\159$re$));
    zone := round(snowflake_internal.clock_seconds(coalesce(part[11], '00')));
    RETURN CASE WHEN part[3] = part[5] AND extract(day FROM day) = part[6]::integer
                 AND clock < 24 * 3600 AND clock % 0.001 = 0 AND zone < 26 * 3600
        THEN (extract(epoch FROM day) + clock - (coalesce(part[10], '') || zone)::numeric) * 1000 END;
END
$$;

CREATE OR REPLACE FUNCTION snowflake_internal.tick_in_ms(tick text) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    units CONSTANT text[] := '{y|yr|year, mo|month, w|wk|week, d|day, h|hr|hour, m|min|minute,
        s|sec|second, ms|msec|milli(second|), us|usec|micro(second|), ns|nsec|nano(second|)}';
    -- Of years, months and weeks, a tick can only have 0.
    unit_ns CONSTANT numeric[] := '{1e15, 1e15, 1e15, 864e11, 36e11, 6e10, 1e9, 1e6, 1e3, 1}';
    rest text := regexp_replace(tick, '^[+]', '');
    part text[];
    ns numeric := 0;
BEGIN
    IF tick ~ '^[0-9]{1,9}ms$' THEN
        RETURN left(tick, -2)::bigint;
    ELSIF rest ~ '^p([0-9]+[ymwd])*(t([0-9.]+[hms])+|)$' THEN
        rest := replace(split_part(substr(rest, 2), 't', 1), 'm', 'mo') || split_part(rest, 't', 2);
    END IF;
    -- Rewrite 0:00:01, the micro sign and plurals.
    rest := regexp_replace(rest, '([0-9]):([0-9]+):([0-9.]+)$', $re$\1h\2m\3s$re$);
    rest := replace(rest, $re$\302\265s$re$, 'us');
    rest := regexp_replace(rest, '([a-z][a-rt-z])s([^a-z]|$)', $re$\1\2$re$, 'g');
    FOR unit IN 1..10 LOOP
        part := regexp_match(rest,
            '^([0-9]{1,21}([.][0-9]{1,9}|)) *((' || units[unit] || ') *)([0-9].*|)$');
        -- Only the last number may have a fraction, and only of hours to microseconds.
        CONTINUE WHEN part IS NULL
            OR part[2] <> '' AND (part[cardinality(part)] <> '' OR unit NOT BETWEEN 5 AND 9);
        ns := ns + trunc(part[1]::numeric * unit_ns[unit]);
        rest := part[cardinality(part)];
        IF rest = '' THEN
            RETURN CASE WHEN ns % 1e6 = 0 THEN least(ns / 1e6, 1e9) END;
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;
