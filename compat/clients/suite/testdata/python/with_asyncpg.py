import asyncio
import io
import sys

import asyncpg

from scenario import URL, expect, fails_with


async def every_type(conn):
    statement = await conn.prepare("SELECT * FROM every ORDER BY id")
    print([(column.name, column.type.name, column.type.kind) for column in statement.get_attributes()])
    rows = await statement.fetch()
    print(*rows, sep="\n")
    insert = await conn.prepare(f"INSERT INTO echo VALUES ({', '.join(f'${i + 1}' for i in range(len(rows[0])))})")
    print([parameter.name for parameter in insert.get_parameters()])
    await insert.executemany(rows)
    expect(await conn.fetch("TABLE mismatch"), [])
    print(await conn.fetchval("SELECT array_agg(every ORDER BY id) FROM (SELECT id, pair, moods FROM every) every"))
    print(await conn.fetchval("SELECT $1::item[]", [(1, "a row of a table")]))
    await conn.set_type_codec("mood", encoder=str.lower, decoder=str.upper)
    expect(await conn.fetchval("SELECT $1::mood", "OK"), "OK")


async def batches(conn):
    await conn.executemany("INSERT INTO item VALUES ($1, $2)", [(i, f"item {i}") for i in range(1000)])
    with fails_with("23505"):
        await conn.executemany("INSERT INTO item VALUES ($1, $2)", [(-1, "kept out"), (1, "again")])
    async with conn.transaction(isolation="repeatable_read"):
        with fails_with("22012"):
            async with conn.transaction():
                await conn.execute("DELETE FROM item; SELECT 1 / 0")
        expect(await conn.fetchval("SELECT count(*) FROM item"), 1000)


async def stale_statement(conn):
    query = "SELECT * FROM item WHERE id = $1"
    await conn.fetchrow(query, 1)
    await conn.execute("ALTER TABLE item ADD extra int DEFAULT 3")
    expect(tuple(await conn.fetchrow(query, 1)), (1, "item 1", 3))


async def copy(conn):
    records = [(i, "copied") for i in range(1000, 1100)]
    expect(await conn.copy_records_to_table("item", records=records, columns=["id", "label"]), "COPY 100")
    data = io.BytesIO()
    await conn.copy_from_query("SELECT * FROM every WHERE id > $1", 0, output=data, format="csv", header=True)
    data.seek(0)
    await conn.execute("TRUNCATE echo")
    await conn.copy_to_table("echo", source=data, format="csv", header=True)
    expect(await conn.fetch("TABLE mismatch"), [])


async def cursors(conn):
    async with conn.transaction():
        expect(len([row async for row in conn.cursor("SELECT id FROM item", prefetch=64)]), 1100)
        cursor = await conn.cursor("SELECT id FROM item WHERE id >= $1 ORDER BY id", 100)
        expect(await cursor.forward(10), 10)
        expect([row[0] for row in await cursor.fetch(2)], [110, 111])


async def cancel(conn):
    try:
        await conn.execute("SELECT pg_sleep(600)", timeout=0.3)
    except TimeoutError:
        print("cancelled")
    expect(await conn.fetchval("SELECT 1"), 1)


async def pool_reset(conn):
    async with asyncpg.create_pool(URL, min_size=1, max_size=1) as pool:
        for _ in range(2):
            async with pool.acquire() as pooled:
                expect(await pooled.fetchval("SHOW application_name"), "")
                await pooled.execute("SET application_name = 'used'; SELECT pg_advisory_lock(1)")
                await pooled.execute("DECLARE held CURSOR WITH HOLD FOR SELECT 1")
        expect(await conn.fetchval("SELECT pg_try_advisory_lock(1)"), True)


async def big_object(conn):
    await conn.executemany("INSERT INTO event__b VALUES ($1, $2, $3, $4)", [("b", 25, "click", None), ("b", 26, "buy", 0)])
    query = "SELECT seq__c, kind__c, score__c FROM event__b WHERE account__c = $1 AND seq__c < $2 ORDER BY seq__c DESC LIMIT $3"
    pages, before = [], 100
    while page := [tuple(row) for row in await conn.fetch(query, "b", before, 10)]:
        pages.append(page)
        before = page[-1][0]
    expect([len(page) for page in pages], [10, 10, 6])
    expect(pages[0][:2], [(26, "buy", 0), (25, "click", 25)])
    with fails_with("0A000"):
        await conn.fetch("SELECT * FROM event__b WHERE kind__c = $1", "buy")


async def main():
    parts = {"ordinary": [every_type, batches, stale_statement, copy, cursors, cancel, pool_reset], "big": [big_object]}
    conn = await asyncpg.connect(URL)
    for step in parts[sys.argv[1]]:
        print("#", step.__name__)
        await step(conn)
    await conn.close()


asyncio.run(main())
