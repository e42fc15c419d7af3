-- Runs on a PostgreSQL whose foreign server `source` holds every_type.sql.
CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');
CREATE DOMAIN positive AS int;
CREATE TYPE pair AS (n int, label text);
IMPORT FOREIGN SCHEMA public FROM SERVER source INTO public OPTIONS (import_default 'true');
\d every
SELECT * FROM every ORDER BY id;
INSERT INTO echo TABLE every;
TABLE mismatch;

ALTER FOREIGN TABLE item OPTIONS (batch_size '100');
INSERT INTO item SELECT i, 'item ' || i FROM generate_series(1, 1000) i;
SELECT count(*), max(label) FROM item WHERE id BETWEEN 10 AND 500;
SELECT label, txt FROM item JOIN every USING (id) ORDER BY id DESC LIMIT 2;
SELECT n, (SELECT label FROM item WHERE id = n) FROM generate_series(1, 3) n;
BEGIN;
UPDATE item SET label = 'changed' WHERE id = 1 RETURNING *;
SAVEPOINT before;
DELETE FROM item WHERE id > 1;
ROLLBACK TO before;
COMMIT;

ANALYZE item;
SELECT reltuples FROM pg_class WHERE relname = 'item';
ALTER SERVER source OPTIONS (use_remote_estimate 'true');
SELECT label FROM item JOIN (VALUES (1), (2)) wanted (id) USING (id) ORDER BY id;
