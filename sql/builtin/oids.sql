-- Writes oids.txt, when run on PostgreSQL 17 with psql -XAtf. A line has the OID and
-- the signature of a function or operator. One that only catalogs name has its result too.
WITH named(oid) AS (
    SELECT unnest(ARRAY[typsubscript, typinput, typoutput, typreceive, typsend, typmodin, typmodout, typanalyze])::oid FROM pg_type
    UNION SELECT amhandler::oid FROM pg_am
    UNION SELECT oid FROM pg_proc WHERE proname IN ('enum_in', 'enum_out', 'enum_recv', 'enum_send')
), known(oid, name, args, result) AS (
    SELECT oid, proname, proargtypes::oid[], CASE WHEN oid IN (TABLE named) THEN prorettype END FROM pg_proc p
    WHERE oid IN (TABLE named) OR NOT (proargtypes::oid[] || prorettype) && '{internal,cstring,trigger,event_trigger}'::regtype[]::oid[]
        AND obj_description(p.oid, 'pg_proc') !~ '^(implementation of|aggregate (transition|final|combine|inverse)|hash$|less-equal-greater|window RANGE)'
    UNION ALL SELECT oid, oprname, array_remove(ARRAY[oprleft, oprright], 0::oid), NULL FROM pg_operator
)
SELECT concat_ws(' ', oid, name || '(' || array_to_string(array(
    SELECT typname FROM unnest(args) WITH ORDINALITY a(oid, n) JOIN pg_type USING (oid) ORDER BY n), ',') || ')',
    (SELECT typname FROM pg_type t WHERE t.oid = result))
FROM known WHERE oid < 10000 ORDER BY name, oid;
