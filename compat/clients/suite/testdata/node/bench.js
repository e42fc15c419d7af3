// Prints the seconds that the work named on the command line takes.
import assert from 'node:assert/strict'
import pg from 'pg'
import { url } from './scenario.js'

const client = new pg.Client(url)
await client.connect()

async function fetch() {
  assert.equal((await client.query('SELECT * FROM source')).rows.length, 1_000_000)
}

// The driver has no batch call. Its users send statements of many rows.
async function insert() {
  const size = 1000, at = new Date()
  const tuples = Array.from({ length: size }, (_, row) => `(${[1, 2, 3, 4, 5].map(i => `$${row * 5 + i}`)})`)
  await client.query('BEGIN')
  for (let first = 0; first < 100_000; first += size) {
    const values = tuples.flatMap((_, i) => [first + i, `customer ${first + i}`, '12.34', at, i / 7])
    await client.query(`INSERT INTO target VALUES ${tuples}`, values)
  }
  await client.query('COMMIT')
}

const start = performance.now()
await { fetch, insert }[process.argv[2]]()
console.log((performance.now() - start) / 1000)
await client.end()
