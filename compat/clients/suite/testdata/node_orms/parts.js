import assert from 'node:assert/strict'

export const url = process.env.DATABASE_URL

// Runs the part of a scenario that the command line names. What it prints must be the same on both servers.
export const runPart = (parts) => parts[process.argv[2]]()

export const show = (value) => console.log(JSON.stringify(value, null, 1))

export const day = (n) => new Date(Date.UTC(2025, 0, n))

// The rows that every big object starts with.
export const plays = ['a', 'b'].flatMap((account) => [1, 2, 3, 4, 5, 6].map((n) => ({ account, at: day(n), game: 'go', score: n })))

// Checks the two plays of account a after day 3, once a score of 40 has been merged into the first.
export const checkPage = (page) => assert.deepEqual(page.map(({ game, score }) => [game, score]), [['go', 40], ['go', 5]])

// Checks that a query fails with an SQLSTATE, wherever the library keeps the driver's error.
export const failsWith = (code, query) => assert.rejects(async () => await query, (error) => {
  assert.equal((error.cause ?? error.original ?? error).code, code, error)
  return true
})
