CREATE TABLE play__b (account text, played_at timestamptz, platform text, score integer, PRIMARY KEY (account, played_at));
INSERT INTO play__b
SELECT 'a' || account, timestamptz '2025-01-01' + hour * interval '1 hour', (ARRAY['console', 'desktop', 'phone'])[1 + account % 3],
    20 * (1 + account % 3) + hour / 100 + 10 * sin(hour / 27.0 + account % 3) + account % 7
FROM generate_series(1, 60) account, generate_series(0, 24 * 90) hour;
CREATE ROLE bi LOGIN PASSWORD 'charts';
GRANT SELECT ON play__b TO bi;
