import os
import sys

import pyodbc

import scenario
from scenario import cancelling, expect, fails_with


def connect(options=""):
    return pyodbc.connect(
        "Driver={prefix}/lib/psqlodbcw.so;Server={PGHOST};Port={PGPORT};Database={PGDATABASE};UID={PGUSER};PWD={PGPASSWORD};"
        "BoolsAsChar=0;{options}".format(prefix=sys.prefix, options=options, **os.environ),
        autocommit=True,
    )


conn = connect()
cursor = conn.cursor()


def show(rows):
    """Prints the columns that ODBC defines. The driver's own, which follow, hold OIDs."""
    rows = rows.fetchall()
    assert rows
    print(*(tuple(row)[:18] for row in rows), sep="\n")


def metadata():
    cursor.execute(
        "CREATE TABLE part (id serial PRIMARY KEY, item int REFERENCES item ON DELETE CASCADE, code varchar(8) DEFAULT 'x');"
        "CREATE UNIQUE INDEX ON part (item, code DESC); COMMENT ON TABLE part IS 'Parts'"
    )
    show(cursor.tables(schema="public"))
    show(cursor.tables(schema="public", tableType="VIEW"))
    for table in ("every", "part", "mismatch"):
        show(cursor.columns(table))
    show(cursor.primaryKeys("part"))
    show(cursor.foreignKeys(foreignTable="part"))
    show(cursor.foreignKeys(table="item"))
    show(cursor.statistics("part"))
    show(cursor.getTypeInfo())
    print(cursor.procedures(schema="public").fetchall(), conn.getinfo(pyodbc.SQL_MAX_COLUMN_NAME_LEN))


def parameters():
    rows = cursor.execute("SELECT * FROM every ORDER BY id").fetchall()
    print(*cursor.description, *rows, sep="\n")
    cursor.executemany(f"INSERT INTO echo VALUES ({', '.join('?' * len(rows[0]))})", rows)
    # ODBC's times have neither zones nor fractions.
    expect(cursor.execute("SELECT * FROM mismatch WHERE key NOT IN ('clock', 'clocktz')").fetchall(), [])
    cursor.fast_executemany = True
    cursor.executemany("INSERT INTO item VALUES (?, ?)", [(i, f"item {i}") for i in range(1000)])
    print(cursor.execute("SELECT {fn UCASE(label)}, {d '2024-02-29'} FROM item WHERE id = ?", 7).fetchall())
    cursor.execute("SELECT 1; UPDATE item SET label = label WHERE id < 3")
    expect((cursor.fetchval(), cursor.nextset(), cursor.rowcount), (1, True, 3))


def transactions():
    manual = connect()
    manual.autocommit = False
    manual.execute("DELETE FROM item WHERE id < ?", 10)
    # The driver takes a savepoint for each statement, so the transaction goes on.
    with fails_with("23505"):
        manual.execute("INSERT INTO item VALUES (?, ?)", 10, "again")
    expect(manual.execute("SELECT count(*) FROM item").fetchval(), 990)
    manual.rollback()
    expect(manual.execute("SELECT count(*) FROM item").fetchval(), 1000)
    manual.close()


def cursors():
    fetching = connect("UseDeclareFetch=1;Fetch=64")
    rows = fetching.execute("SELECT id FROM item WHERE id >= 100 ORDER BY id")
    rows.skip(100)
    expect(fetching.execute("SELECT count(*) FROM pg_cursors WHERE is_holdable AND statement !~ 'pg_cursors'").fetchval(), 1)
    expect([row.id for row in rows], list(range(200, 1000)))
    fetching.close()


def cancel():
    with fails_with("57014"), cancelling(cursor.cancel):
        cursor.execute("SELECT pg_sleep(60)")


def big_object():
    expect([row.table_type for row in cursor.tables("event__b")], ["TABLE"])
    expect([row.column_name for row in cursor.primaryKeys("event__b")], ["account__c", "seq__c"])
    scenario.big_object(cursor, mark="?")


scenario.run(ordinary=[metadata, parameters, transactions, cursors, cancel], big=[big_object])
