-- Writes signatures.txt, when run on PostgreSQL 17 with psql -XAtf.
-- A line has a name and its overloads. A variadic type ends in "...".
WITH overloads(name, args) AS (
    SELECT proname, array(
        SELECT CASE WHEN provariadic <> 0 AND n = pronargs
            THEN (SELECT typname FROM pg_type WHERE oid = provariadic) || '...' ELSE typname END
        FROM unnest(proargtypes) WITH ORDINALITY a(oid, n) JOIN pg_type USING (oid) WHERE n <= passed ORDER BY n)
    FROM pg_proc p, generate_series(pronargs - pronargdefaults, pronargs::int) passed
    WHERE pronamespace = 'pg_catalog'::regnamespace
        AND NOT (proargtypes::oid[] || prorettype) && '{internal,cstring,trigger,event_trigger}'::regtype[]::oid[]
        AND obj_description(p.oid, 'pg_proc') !~ '^(implementation of|aggregate (transition|final|combine|inverse)|I/O|hash$|less-equal-greater|window RANGE)'
    UNION
    SELECT oprname, array(SELECT typname FROM unnest(ARRAY[oprleft, oprright]) WITH ORDINALITY a(oid, n) JOIN pg_type USING (oid) ORDER BY n)
    FROM pg_operator
)
SELECT name || ' ' || string_agg('(' || array_to_string(args, ',') || ')', ' ' ORDER BY args) FROM overloads GROUP BY name ORDER BY name;
