import psycopg
from psycopg import sql
from psycopg.types import TypeInfo
from psycopg.types.composite import CompositeInfo, register_composite
from psycopg.types.enum import EnumInfo, register_enum
from psycopg.types.json import Json, Jsonb
from psycopg_pool import ConnectionPool

import scenario
from scenario import URL, cancelling, expect, fails_with

conn = psycopg.connect(URL, autocommit=True)


def value(query, *params):
    return conn.execute(query, params or None).fetchone()[0]


def every_type():
    register_enum(EnumInfo.fetch(conn, "mood"), conn)
    register_composite(CompositeInfo.fetch(conn, "pair"), conn)
    print(TypeInfo.fetch(conn, "positive").name)
    for binary in (False, True):
        cursor = conn.execute("SELECT * FROM every ORDER BY id", binary=binary)
        names = [column.name for column in cursor.description]
        print([(c.name, c.display_size, c.precision, c.scale) for c in cursor.description])
        # The driver has no binary form for jsonpath, and reads none for "char" back as a parameter.
        marks = ["%t" if not binary or name in ("path", "letter") else "%b" for name in names]
        conn.execute("TRUNCATE echo")
        for row in cursor.fetchall():
            print(row)
            row = dict(zip(names, row))
            row["path"] = value("SELECT path::text FROM every WHERE id = %s", row["id"])
            if row["json"] is not None:
                row["json"], row["jsonb"] = Json(row["json"]), Jsonb(row["jsonb"])
            conn.execute(f"INSERT INTO echo VALUES ({', '.join(marks)})", list(row.values()))
        expect(conn.execute("TABLE mismatch").fetchall(), [])


def batches_and_pipelines():
    cursor = conn.cursor()
    cursor.executemany("INSERT INTO item VALUES (%s, %s)", [(i, f"item {i}") for i in range(1000)])
    expect(cursor.rowcount, 1000)
    cursor.executemany("UPDATE item SET label = %s WHERE id = %s RETURNING id", [("a", 1), ("b", 2)], returning=True)
    expect((cursor.fetchall(), cursor.nextset(), cursor.fetchall()), ([(1,)], True, [(2,)]))
    with fails_with("23505"), conn.pipeline():
        conn.execute("DELETE FROM item WHERE id < 10")
        conn.execute("INSERT INTO item VALUES (%s, 'again')", (10,))
    expect(value("SELECT count(*) FROM item"), 1000)
    with conn.transaction():
        with fails_with("23502"), conn.transaction():
            conn.execute("INSERT INTO item VALUES (-1, 'kept out'), (-2, NULL)")
        expect(value("SELECT min(id) FROM item"), 0)


def diagnostics():
    conn.add_notice_handler(lambda notice: print(notice.severity, notice.message_primary))
    conn.execute("DROP TABLE IF EXISTS absent")
    for statement in ("INSERT INTO item VALUES (1, 'again')", "SELECT nothing FROM item", "SELECT 0::positive"):
        try:
            conn.execute(statement)
        except psycopg.Error as error:
            d = error.diag
            print(d.sqlstate, d.message_primary, d.message_detail, d.statement_position, d.table_name, d.constraint_name)
    conn.execute("SET TimeZone = 'Asia/Kolkata'")
    print(conn.info.timezone, value("SELECT attz FROM every WHERE id = 1"), conn.info.server_version // 10000)


def copy():
    for form in ("text", "csv", "binary"):
        conn.execute("TRUNCATE echo")
        with conn.cursor().copy(sql.SQL("COPY every TO STDOUT (FORMAT {})").format(form)) as source:
            data = b"".join(source)
        with conn.cursor().copy(sql.SQL("COPY echo FROM STDIN (FORMAT {})").format(form)) as target:
            target.write(data)
        expect(conn.execute("TABLE mismatch").fetchall(), [])
    with fails_with("changed my mind"), conn.cursor().copy("COPY item FROM STDIN") as target:
        target.write_row((5000, "abandoned"))
        raise RuntimeError("changed my mind")
    expect(value("SELECT max(id) FROM item"), 999)


def cursors():
    with conn.transaction(), conn.cursor("items", scrollable=True) as cursor:
        cursor.execute("SELECT id FROM item WHERE id >= %s ORDER BY id", (100,))
        expect(cursor.fetchmany(2), [(100,), (101,)])
        cursor.scroll(-1)
        expect(len(list(cursor)), 899)
    with conn.cursor("held", withhold=True, binary=True) as cursor:
        expect(cursor.execute("SELECT id FROM item ORDER BY id").fetchone(), (0,))
    expect(sum(row[0] for row in conn.cursor().stream("SELECT id FROM item")), 499500)


def cancel():
    for request in (conn.cancel, conn.cancel_safe):
        with fails_with("57014"), cancelling(request):
            conn.execute("SELECT pg_sleep(60)")


def pool_reset():
    def reset(used):
        used.execute("DISCARD ALL")

    options = {"autocommit": True, "prepare_threshold": None}
    with ConnectionPool(URL, min_size=1, kwargs=options, reset=reset, check=ConnectionPool.check_connection) as pool:
        for _ in range(2):
            with pool.connection() as pooled:
                expect(pooled.execute("SHOW application_name").fetchone(), ("",))
                pooled.execute("SET application_name = 'used'; CREATE TEMP TABLE scratch (); PREPARE one AS SELECT 1")


def big_object():
    scenario.big_object(conn.cursor())


scenario.run(ordinary=[every_type, batches_and_pipelines, diagnostics, copy, cursors, cancel, pool_reset], big=[big_object])
