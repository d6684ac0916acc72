-- Definitions are printed as text and read again, by us or inside ALTER COLUMN TYPE. The helpers
-- below do that, so they get the settings under which every constant comes back as it was.
-- This file must sort after the files that create them.
DO $$
DECLARE
    helper name;
BEGIN
    FOREACH helper IN ARRAY ARRAY['dependant_statements', 'findings', 'inventory', 'publication_entries',
                                  'run_definition', 'swap_statements', 'twin_indexes']
    LOOP
        EXECUTE format('ALTER FUNCTION snowflake_internal.%I SET extra_float_digits = 3 SET DateStyle = ISO '
                       'SET IntervalStyle = postgres SET array_nulls = on SET xmloption = content', helper);
    END LOOP;
END
$$;
