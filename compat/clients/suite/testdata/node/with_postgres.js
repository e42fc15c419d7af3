import assert from 'node:assert/strict'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import postgres from 'postgres'
import { bigObject, failsWith, run, show, url } from './scenario.js'

const sql = postgres(url, { max: 1, onnotice: notice => show(notice.message) })

async function everyType() {
  const rows = await sql`SELECT * FROM every ORDER BY id`
  show([...rows])
  for (const row of rows) await sql`INSERT INTO echo ${sql(row)}`
  assert.deepEqual([...await sql`TABLE mismatch`], [])
  show((await sql`SELECT label FROM item WHERE id = ${1} AND label = ${'a'}`.describe()).types)
}

async function pipelines() {
  const items = Array.from({ length: 1000 }, (_, id) => ({ id, label: `item ${id}` }))
  await sql`INSERT INTO item ${sql(items.slice(0, 500))}`
  await sql.begin(sql => items.slice(500).map(item => sql`INSERT INTO item VALUES (${item.id}, ${item.label})`))
  await sql.begin('isolation level serializable', async sql => {
    await failsWith('23505', sql.savepoint(sql => [sql`DELETE FROM item WHERE id = 0`, sql`INSERT INTO item VALUES (1, 'again')`]))
    assert.equal((await sql`SELECT count(*) FROM item`)[0].count, '1000')
  })
  await sql`DROP TABLE IF EXISTS absent; SELECT 1`.simple()
}

async function staleStatement() {
  const first = async () => (await sql`SELECT * FROM item WHERE id = ${1}`)[0]
  await first()
  await sql`ALTER TABLE item ADD extra int DEFAULT 3`
  assert.deepEqual(await first(), { id: 1, label: 'item 1', extra: 3 })
}

async function copy() {
  await sql`TRUNCATE echo`
  const data = await buffer(await sql`COPY every TO STDOUT`.readable())
  await pipeline(Readable.from([data]), await sql`COPY echo FROM STDIN`.writable())
  assert.deepEqual([...await sql`TABLE mismatch`], [])
}

async function cursors() {
  const sizes = []
  for await (const rows of sql`SELECT id FROM item WHERE id >= ${100}`.cursor(400)) sizes.push(rows.length)
  assert.deepEqual(sizes, [400, 400, 100])
  for await (const [row] of sql`SELECT id FROM item ORDER BY id`.cursor()) if (row.id === 3) break
}

async function cancel() {
  const sleep = sql`SELECT pg_sleep(60)`.execute()
  setTimeout(() => sleep.cancel(), 500)
  await failsWith('57014', sleep)
}

async function poolReset() {
  for (let i = 0; i < 2; i++) {
    const reserved = await sql.reserve()
    assert.equal((await reserved`SHOW application_name`)[0].application_name, 'postgres.js')
    await reserved`SET application_name = 'used'; CREATE TEMP TABLE scratch ()`.simple()
    await reserved`RESET ALL; DISCARD TEMP`.simple()
    reserved.release()
  }
}

await run({
  ordinary: [everyType, pipelines, staleStatement, copy, cursors, cancel, poolReset],
  big: [() => bigObject((text, values) => sql.unsafe(text, values))],
})
await sql.end()
