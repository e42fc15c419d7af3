"""Prints the seconds that the work named on the command line takes."""

import sys
import time
from datetime import UTC, datetime
from decimal import Decimal

import psycopg
import sqlalchemy

from scenario import URL, expect

conn = psycopg.connect(URL)


def fetch():
    expect(sum(1 for _ in conn.execute("SELECT * FROM source")), 1_000_000)


def insert():
    at, amount = datetime.now(UTC), Decimal("12.34")
    rows = ((i, f"customer {i}", amount, at, i / 7) for i in range(100_000))
    conn.cursor().executemany("INSERT INTO target VALUES (%s, %s, %s, %s, %s)", rows)
    conn.commit()


def reflect():
    metadata = sqlalchemy.MetaData()
    metadata.reflect(sqlalchemy.create_engine("postgresql+psycopg://", creator=lambda: conn))
    expect(len(metadata.tables), 2000)


start = time.perf_counter()
{"fetch": fetch, "insert": insert, "reflect": reflect}[sys.argv[1]]()
print(time.perf_counter() - start)
