// What the scenarios of the Node.js drivers share.
import assert from 'node:assert/strict'
import { inspect } from 'node:util'

export const url = process.env.DATABASE_URL

// Runs the steps of the part that the command line names.
export async function run(parts) {
  for (const step of parts[process.argv[2]]) {
    console.log('#', step.name)
    await step()
  }
}

export const show = value => console.log(inspect(value, { depth: null }))

export const failsWith = (code, promise) => assert.rejects(promise, { code })

// Merges, pages and is refused through query, which takes a text and values and gives rows.
export async function bigObject(query) {
  await query('INSERT INTO event__b VALUES ($1, $2, $3, $4), ($1, $5, $6, $7)', ['b', 25, 'click', null, 26, 'buy', 0])
  const pages = []
  for (let before = 100; ; before = pages.at(-1).at(-1)[0]) {
    const page = await query(
      'SELECT seq__c, kind__c, score__c FROM event__b WHERE account__c = $1 AND seq__c < $2 ORDER BY seq__c DESC LIMIT $3',
      ['b', before, 10],
    )
    if (page.length === 0) break
    pages.push(Array.from(page, Object.values))
  }
  assert.deepEqual(pages.map(page => page.length), [10, 10, 6])
  assert.deepEqual(pages[0].slice(0, 2), [[26, 'buy', 0], [25, 'click', 25]])
  await failsWith('0A000', query('SELECT * FROM event__b WHERE kind__c = $1', ['buy']))
}
