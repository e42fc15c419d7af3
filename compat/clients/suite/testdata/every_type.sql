-- A driver reads the rows of `every` and writes them to `echo`. `mismatch` then lists the values that changed on the way.
CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE pair AS (n int, label text);
CREATE TABLE every (
    id int PRIMARY KEY, bool bool, int2 int2, int8 int8, float4 float4, float8 float8, num numeric, price numeric(10, 3),
    txt text, short varchar(9), padded char(4), name name, letter "char", bytes bytea, oid oid,
    day date, clock time, clocktz timetz, at timestamp, attz timestamptz, span interval,
    uuid uuid, json json, jsonb jsonb, path jsonpath, inet inet, cidr cidr, mood mood, positive positive, pair pair,
    ints int[], texts text[], nums numeric[], ats timestamptz[], uuids uuid[], moods mood[]
);
CREATE TABLE echo (LIKE every INCLUDING ALL);
INSERT INTO every VALUES
    (1, true, 12, 1234567890123, 1.5, -2.25e100, 12345678901234567890.000123, 19.990,
     E'it''s \\ "é" 😀\n\t', 'varchar', 'ab', 'a name', 'x', '\x00ff5c27', 4000000000,
     '2024-02-29', '23:59:58.123456', '10:00:00+05:30', '2024-02-29 23:59:58.123', '2024-02-29 23:59:58.123+02', '3 days 04:05:06.789',
     'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": [1, null]}', '{"b": {"c": "é"}}', '$.a[*] ? (@ > 1)', '192.168.0.1/24', '2001:db8::/32', 'happy', 7, '(1,"a, b")',
     '{1,NULL,3}', '{"a,b","",NULL,"NULL","q\"\\"}', '{1.10,-0.001}', '{"2001-02-03 04:05:06+00"}', '{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}', '{sad,ok}'),
    (2, false, -32768, -9223372036854775808, 'Infinity', '-Infinity', -0.00000000000000000001, -9999999.999,
     '', '', '', '', '0', '', 0,
     '1901-01-01', '00:00', '00:00-12', '1969-12-31 23:59:59.999', '1999-12-31 23:59:59+00', '-2 days',
     '00000000-0000-0000-0000-000000000000', '{}', '{}', '$', '::1', '10.0.0.0/8', 'sad', 2147483647, '(,)',
     '{}', '{}', '{}', '{}', '{}', '{}');
INSERT INTO every (id) VALUES (3);

CREATE VIEW mismatch AS
SELECT every.id, sent.key, sent.value AS sent, to_jsonb(echo) -> sent.key AS returned
FROM every LEFT JOIN echo USING (id), jsonb_each(to_jsonb(every)) sent
WHERE sent.value::text IS DISTINCT FROM (to_jsonb(echo) -> sent.key)::text;

CREATE TABLE item (id int PRIMARY KEY, label text NOT NULL);
