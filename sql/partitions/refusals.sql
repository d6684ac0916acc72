-- A bare number counts as seconds. So a span under `shortest` is taken for a mistake, unless it is
-- zero, or an hour or more in whole minutes.
CREATE OR REPLACE FUNCTION snowflake_internal.refuse_bad_span(argument text, span interval, shortest interval)
    RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- Part by part, because '1 month -29 days' counts as positive, and in February is not.
    IF NOT isfinite(span) OR date_trunc('month', span) < '0' OR extract(day FROM span) < 0
       OR span < date_trunc('day', span)
    THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s must be finite and have no negative part, but is %s', argument, span),
            HINT = 'Give a length of time, such as ''30 days''.';
    ELSIF span > '0' AND span < shortest AND (span < '1 hour' OR extract(second FROM span) <> 0) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s is only %s seconds, which is too short for these partitions',
                             argument, trim_scale(extract(epoch FROM span))),
            HINT = format('Write the unit, as in ''30 days'', and give at least %s.', least(shortest, '1 hour'));
    END IF;
END
$$;
