import io

import psycopg2
from psycopg2 import extras, pool

import scenario
from scenario import URL, cancelling, expect, fails_with

conn = psycopg2.connect(URL)
conn.autocommit = True
cursor = conn.cursor()


def rows(query):
    cursor.execute(query)
    return cursor.fetchall()


def every_type():
    extras.register_uuid()
    extras.register_ipaddress()
    extras.register_composite("pair", cursor)
    psycopg2.extensions.register_adapter(dict, extras.Json)
    for row in rows("SELECT * FROM every ORDER BY id"):
        row = tuple(bytes(value) if isinstance(value, memoryview) else value for value in row)
        print(row)
        cursor.execute("INSERT INTO echo VALUES %s", (row,))
    expect(rows("TABLE mismatch"), [])


def batches():
    items = [(i, f"item {i}") for i in range(1000)]
    cursor.executemany("INSERT INTO item VALUES (%s, %s)", items[:100])
    extras.execute_batch(cursor, "INSERT INTO item VALUES (%s, %s)", items[100:500])
    expect(len(extras.execute_values(cursor, "INSERT INTO item VALUES %s RETURNING id", items[500:], fetch=True)), 500)
    with fails_with("23505"), conn:
        cursor.execute("DELETE FROM item WHERE id < 10")
        cursor.execute("INSERT INTO item VALUES (10, 'again')")
    expect(rows("SELECT count(*) FROM item"), [(1000,)])


def copy():
    data = io.StringIO()
    cursor.copy_to(data, "every", sep="|", null="<null>")
    print(data.getvalue())
    data.seek(0)
    cursor.execute("TRUNCATE echo")
    cursor.copy_from(data, "echo", sep="|", null="<null>")
    expect(rows("TABLE mismatch"), [])
    with fails_with("22P02"):
        cursor.copy_expert("COPY item FROM STDIN CSV", io.StringIO("5000,good\nbad,bad\n"))


def cursors():
    with conn.cursor("items", scrollable=True, withhold=True) as named:
        named.itersize = 300
        named.execute("SELECT id FROM item ORDER BY id")
        expect(len(list(named)), 1000)
        named.scroll(5, mode="absolute")
        expect(named.fetchone(), (5,))


def cancel():
    with fails_with("57014"), cancelling(conn.cancel):
        cursor.execute("SELECT pg_sleep(60)")


def pool_reset():
    connections = pool.SimpleConnectionPool(1, 1, URL)
    for _ in range(2):
        pooled = connections.getconn()
        pooled.set_session(isolation_level="SERIALIZABLE", deferrable=False)
        with pooled, pooled.cursor() as used:
            used.execute("SELECT current_setting('application_name'), current_setting('transaction_isolation')")
            expect(used.fetchone(), ("", "serializable"))
            used.execute("SET application_name = 'used'; CREATE TEMP TABLE scratch ()")
        pooled.reset()
        connections.putconn(pooled)


def big_object():
    scenario.big_object(cursor)


scenario.run(ordinary=[every_type, batches, copy, cursors, cancel, pool_reset], big=[big_object])
