import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { and, arrayContains, eq, gt, sql } from 'drizzle-orm'
import { drizzle } from 'drizzle-orm/node-postgres'
import { migrate } from 'drizzle-orm/node-postgres/migrator'
import { declare, play } from './drizzle_schema.js'
import { checkPage, day, failsWith, plays, runPart, url } from './parts.js'

const schema = declare(true)
const { author, book, tag, bookTag } = schema
const db = drizzle(url, { schema })

const kit = (command, ...flags) => execFileSync('drizzle-kit', [command, '--dialect=postgresql', ...flags], { encoding: 'utf8' })
const push = () => kit('push', '--schema=current.js', `--url=${url}`, '--verbose')

// drizzle-kit reads the exports of a file.
const setSchema = (exports) => writeFileSync('current.js', `import * as all from './drizzle_schema.js'\nexport const ${exports}`)

async function generateAndMigrate (revised) {
  setSchema(`{ status, author, book, tag, bookTag } = all.declare(${revised})`)
  kit('generate', '--schema=current.js', '--out=migrations')
  await migrate(db, { migrationsFolder: 'migrations' })
}

async function fill ({ author, book }) {
  const [ada] = await db.insert(author).values({ email: 'ada@example.com', name: 'Ada', profile: { city: 'Oban' } }).returning()
  const books = await db.insert(book).values([0, 1, 2].map((n) => ({ author: ada.id, title: `Cairn ${n}`, price: n, keywords: [`k${n}`] }))).returning()
  const tags = await db.insert(tag).values([{ label: 'stone' }, { label: 'hill' }]).returning()
  await db.insert(bookTag).values(tags.map(({ id }) => ({ book: books[1].id, tag: id })))
}

async function query () {
  const ada = await db.query.author.findFirst({
    where: sql`${author.profile} ->> 'city' = ${'Oban'}`,
    with: { books: { orderBy: book.price, offset: 1, with: { tags: { orderBy: bookTag.tag, with: { target: true } } } } }
  })
  assert.deepEqual(ada.books.map((b) => [b.keywords, b.inStock, b.tags.map((t) => t.target.label)]), [[['k1'], true, ['stone', 'hill']], [['k2'], true, []]])
  const upsert = db.insert(author).values({ email: ada.email, name: 'Ada L' }).onConflictDoUpdate({ target: author.email, set: { name: sql`excluded.name` } })
  assert.deepEqual(await upsert.returning({ id: author.id, name: author.name }), [{ id: ada.id, name: 'Ada L' }])
  await db.update(book).set({ status: 'review' }).where(arrayContains(book.keywords, ['k2']))
  const byStatus = db.select({ title: book.title }).from(book).where(eq(book.status, sql.placeholder('status'))).prepare('by_status')
  assert.deepEqual(await byStatus.execute({ status: 'review' }), [{ title: 'Cairn 2' }])
}

async function transact () {
  const cheapest = async (tx, how) => (await tx.select().from(book).orderBy(book.price).limit(1).for('update', how))[0].title
  await db.transaction(async (tx) => {
    assert.deepEqual([await cheapest(tx), await cheapest(db, { skipLocked: true })], ['Cairn 0', 'Cairn 1'])
    await failsWith('23503', tx.transaction((nested) => nested.delete(tag)))
    await tx.delete(book).where(eq(book.title, 'Cairn 0'))
  }, { isolationLevel: 'repeatable read' })
  assert.equal(await db.$count(book), 2)
}

await runPart({
  async ordinary () {
    await generateAndMigrate(false)
    await fill(declare(false))
    await generateAndMigrate(true)
    assert.match(push(), /No changes detected/)
    await query()
    await transact()
    kit('pull', `--url=${url}`, '--out=pulled')
    // Tables come in the order in which their queries finish.
    console.log(readFileSync('pulled/schema.ts', 'utf8').split('\n').slice(1).sort().join('\n'))
  },
  async big () {
    setSchema('{ play, referee } = all')
    assert.match(push(), /Changes applied/)
    assert.match(push(), /No changes detected/)
    await db.insert(play).values(plays)
    await db.insert(play).values({ account: 'a', at: day(4), score: 40 })
    checkPage(await db.select().from(play).where(and(eq(play.account, 'a'), gt(play.at, day(3)))).orderBy(play.at).limit(2))
    await failsWith('0A000', db.select().from(play).where(eq(play.score, 40)))
  }
})
await db.$client.end()
