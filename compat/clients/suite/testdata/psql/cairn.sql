-- Every kind of object that only Cairn has, with rows.
CREATE TABLE account (id text PRIMARY KEY, name text);
INSERT INTO account VALUES ('a', 'Acme');

CREATE TABLE Interaction__b (
    Account__c varchar(18), played_at__c timestamptz, platform__c varchar(16), score__c numeric(18, 0) DEFAULT 0 CHECK (score__c >= 0),
    PRIMARY KEY (Account__c, played_at__c DESC, platform__c)
);
CREATE INDEX ON interaction__b (score__c DESC) INCLUDE (platform__c);
INSERT INTO interaction__b VALUES ('a', '2024-01-01+00', 'pc', 1), ('a', '2024-01-02+00', 'pc', 2), ('b', '2024-01-01+00', 'tv', 3);
CREATE TABLE archive (id int PRIMARY KEY, note text) USING big_object WITH (status = 'in_development');
INSERT INTO archive VALUES (1, 'one');
CREATE TABLE keyless__b (a__c int);
CREATE TABLE unconstrained__b (a__c int, b__c int) WITH (key = 'a__c DESC');
INSERT INTO unconstrained__b VALUES (1, 1), (2, 2);
CREATE MATERIALIZED VIEW score_by_account AS
    SELECT account__c, count(*), sum(score__c), max(played_at__c) FROM interaction__b GROUP BY account__c PRIMARY KEY (account__c);
CREATE MATERIALIZED VIEW high_score AS SELECT account__c, score__c FROM interaction__b WHERE score__c + 0 > 1 ALLOW FILTERING;

CREATE TABLE "Case" (id varchar(18) PRIMARY KEY, "Status" text, subject text) WITH (track_history = '"Status", subject');
INSERT INTO "Case" VALUES ('500A00000000001', 'new', 'Printer');
UPDATE "Case" SET "Status" = 'closed';
CREATE TABLE reply__b (case__c lookup PRIMARY KEY REFERENCES "Case", from__c email, tel__c phone, link__c url, body__c long_text);
INSERT INTO reply__b (case__c) VALUES ('500A00000000001'), ('500A00000000002');
CREATE VIEW first_replies AS
    SELECT subject FROM reply__b JOIN "Case" ON id = case__c WHERE case__c IN ('500A00000000001', '500A00000000002');

CREATE TABLE menus (location text, floor int, name text, dish_type text, PRIMARY KEY ((location, floor), name))
    WITH CLUSTERING ORDER BY (name DESC);
CREATE INDEX ON menus ((location, floor), dish_type);
INSERT INTO menus VALUES ('north', 1, 'soup', 'starter'), ('north', 1, 'tart', NULL);
CREATE MATERIALIZED VIEW menu_by_type AS SELECT * FROM menus WHERE dish_type IS NOT NULL PRIMARY KEY (dish_type, location, floor, name DESC);
CREATE TABLE newest_first (at date, note text, PRIMARY KEY (at DESC));
INSERT INTO newest_first VALUES ('2024-01-01', 'old'), ('2024-02-01', 'new');

CREATE SCHEMA space;
CREATE TABLE space.contact__dll (id__c text PRIMARY KEY, email__c text, changed__c timestamptz) WITH (category = 'profile', record_modified = 'changed__c');
CREATE TABLE space.visit__dll (id__c text PRIMARY KEY, at__c timestamptz, visitor__c text) WITH (category = 'engagement', event_time = 'at__c');
CREATE TABLE space.shop (ref__c text PRIMARY KEY, mail__c text) USING data_lake_object;
CREATE INDEX ON space.contact__dll (email__c);
CREATE INDEX ON space.visit__dll (visitor__c) WITH (refresh = '15 3 * * *');
CREATE INDEX ON space.shop (mail__c) WITH (refresh = 'immediate');
INSERT INTO space.contact__dll VALUES ('c', 'c@example.com', '2024-01-01+00');
INSERT INTO space.visit__dll VALUES ('v1', '2024-01-01+00', 'c'), ('v2', '2024-01-02+00', 'c');
INSERT INTO space.shop VALUES ('s', 's@example.com');
CREATE VIEW space.individual__dlm AS SELECT id__c, email__c FROM space.contact__dll UNION ALL SELECT ref__c, lower(mail__c) FROM space.shop;
CREATE MATERIALIZED VIEW space.visits__dlm WITH (dmo_type = 'derived', refresh = 'hourly') AS
    SELECT visitor__c, count(*) AS visits__c FROM space.visit__dll GROUP BY 1;
CREATE INDEX ON space.visits__dlm (visits__c) WITH (refresh = 'manual');
CREATE MATERIALIZED VIEW space.by_email__dlm AS SELECT email__c, id__c FROM space.contact__dll PRIMARY KEY (email__c, id__c);

CREATE EXTENSION postgres_fdw;
CREATE SERVER crm FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', dbname 'crm');
COMMENT ON SERVER crm IS 'Never read here';
CREATE USER MAPPING FOR CURRENT_USER SERVER crm OPTIONS (user 'reader');
CREATE USER MAPPING FOR PUBLIC SERVER crm;
CREATE FOREIGN TABLE lead (id int NOT NULL, name text OPTIONS (column_name 'full_name')) SERVER crm OPTIONS (table_name 'leads');
