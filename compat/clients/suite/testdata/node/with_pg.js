import assert from 'node:assert/strict'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { setTimeout } from 'node:timers/promises'
import pg from 'pg'
import copyStreams from 'pg-copy-streams'
import Cursor from 'pg-cursor'
import { bigObject, failsWith, run, show, url } from './scenario.js'

const client = new pg.Client(url)
await client.connect()
const rows = async (text, values) => (await client.query(text, values)).rows

async function everyType() {
  const every = await client.query('SELECT * FROM every ORDER BY id')
  show(every.rows)
  show(every.fields.map(field => [field.name, field.columnID, field.dataTypeSize, field.dataTypeModifier].join()))
  const text = `INSERT INTO echo VALUES (${every.fields.map((_, i) => `$${i + 1}`)})`
  for (const row of every.rows) await client.query({ name: 'echo', text, values: Object.values(row) })
  // The driver reads the elements of a numeric array as floats.
  assert.deepEqual(await rows("SELECT * FROM mismatch WHERE key <> 'nums'"), [])
}

async function batches() {
  const ids = Array.from({ length: 1000 }, (_, i) => i)
  await client.query('INSERT INTO item SELECT * FROM unnest($1::int[], $2::text[])', [ids, ids.map(id => `item ${id}`)])
  const results = await client.query('UPDATE item SET label = label WHERE id < 3; SELECT 1; ; DELETE FROM item WHERE false')
  assert.deepEqual(results.map(result => `${result.command} ${result.rowCount}`), ['UPDATE 3', 'SELECT 1', 'DELETE 0'])
  await assert.rejects(client.query("DELETE FROM item WHERE id = 0; INSERT INTO item VALUES (1, 'again')"), {
    code: '23505', constraint: 'item_pkey', table: 'item', schema: 'public', detail: 'Key (id)=(1) already exists.',
  })
  assert.deepEqual(await rows('SELECT count(*) FROM item'), [{ count: '1000' }])
}

async function copy() {
  await client.query('TRUNCATE echo')
  const data = await buffer(client.query(copyStreams.to('COPY every TO STDOUT (FORMAT binary)')))
  await pipeline(Readable.from([data]), client.query(copyStreams.from('COPY echo FROM STDIN (FORMAT binary)')))
  assert.deepEqual(await rows('TABLE mismatch'), [])
  await failsWith('22P02', pipeline(Readable.from(['bad\tbad\n']), client.query(copyStreams.from('COPY item FROM STDIN'))))
}

async function cursors() {
  const whole = client.query(new Cursor('SELECT id FROM item WHERE id >= $1', [100]))
  const sizes = []
  do sizes.push((await whole.read(300)).length)
  while (sizes.at(-1) > 0)
  assert.deepEqual(sizes, [300, 300, 300, 0])
  const abandoned = client.query(new Cursor('SELECT id FROM item ORDER BY id DESC'))
  assert.deepEqual(await abandoned.read(1), [{ id: 999 }])
  await abandoned.close()
  await failsWith('22012', client.query(new Cursor('SELECT 1 / (id - 500) FROM item')).read(1000))
}

async function cancel() {
  const other = new pg.Client(url)
  await other.connect()
  const cancelled = failsWith('57014', other.query('SELECT pg_sleep(60)'))
  const request = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pid = $1 AND query LIKE '%pg_sleep%'"
  while ((await rows(request, [other.processID])).length === 0) await setTimeout(20)
  await cancelled
  await other.end()
}

async function poolReset() {
  const pool = new pg.Pool({ connectionString: url, max: 1, application_name: 'pool', statement_timeout: 60000 })
  for (let i = 0; i < 2; i++) {
    const { rows } = await pool.query("SELECT current_setting('application_name') a, current_setting('statement_timeout') b")
    assert.deepEqual(rows, [{ a: 'pool', b: '1min' }])
    await pool.query("SET application_name = 'used'; CREATE TEMP TABLE scratch ()")
    await pool.query('DISCARD ALL')
  }
  await pool.end()
}

await run({ ordinary: [everyType, batches, copy, cursors, cancel, poolReset], big: [() => bigObject(rows)] })
await client.end()
