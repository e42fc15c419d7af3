import assert from 'node:assert/strict'
import knex from 'knex'
import { checkPage, day, failsWith, plays, runPart, show, url } from './parts.js'

const db = knex({ client: 'pg', connection: url })

const migrations = {
  create: {
    up: (db) => db.schema
      .createTable('author', (t) => {
        t.uuid('id').primary().defaultTo(db.fn.uuid())
        t.string('email', 80).notNullable().unique().comment('Signs in with it')
        t.text('alias')
        t.jsonb('profile').defaultTo('{}').index('author_profile', { indexType: 'gin' })
        t.timestamps(true, true)
      })
      .createTable('book', (t) => {
        t.bigIncrements()
        t.uuid('author_id').notNullable().references('author.id').onDelete('CASCADE').deferrable('deferred')
        t.string('title')
        t.enu('status', ['draft', 'published'], { useNative: true, enumName: 'status' }).defaultTo('draft')
        t.enu('format', ['paper', 'audio'])
        t.decimal('price').checkBetween([0, 1000])
        t.string('pages')
        t.specificType('keywords', 'text[]')
        t.index(['author_id', 'price'], 'for_sale', { predicate: db.whereRaw("status = 'published'") })
      })
      .createTable('label', (t) => t.string('name').primary())
      .createTable('book_tag', (t) => {
        t.bigint('book_id').references('book.id').onDelete('CASCADE')
        t.string('tag').references('label.name')
        t.primary(['book_id', 'tag'])
      }),
    down: (db) => db.schema.dropTable('book_tag').dropTable('label').dropTable('book').dropTable('author').raw('DROP TYPE status')
  },
  revise: {
    up: (db) => db.schema
      .renameTable('label', 'tag')
      .alterTable('author', (t) => t.renameColumn('alias', 'name'))
      .alterTable('book', (t) => {
        t.integer('pages').notNullable().defaultTo(1).alter()
        t.boolean('in_stock').notNullable().defaultTo(true)
        t.unique(['author_id', 'title'])
      })
      .createView('cheap', (view) => view.as(db('book').select('title').where('price', '<', 2))),
    down: (db) => db.schema
      .dropView('cheap')
      .alterTable('book', (t) => t.dropUnique(['author_id', 'title']).dropColumn('in_stock'))
      .alterTable('author', (t) => t.renameColumn('name', 'alias'))
      .renameTable('tag', 'label')
  }
}
const source = { migrationSource: { getMigrations: async () => Object.keys(migrations), getMigrationName: String, getMigration: async (name) => migrations[name] } }

async function migrate () {
  await db.migrate.latest(source)
  await db.migrate.rollback(source)
  await db.migrate.up(source)
  const [ada] = await db('author').insert({ email: 'ada@example.com', alias: 'Ada', profile: { city: 'Oban' } }, 'id')
  const books = await db.batchInsert('book', [0, 1, 2, 3].map((n) => ({ author_id: ada.id, title: `Cairn ${n}`, price: n, pages: `1${n}`, keywords: [`k${n}`] })), 3).returning('id')
  await db('label').insert([{ name: 'stone' }, { name: 'hill' }])
  await db('book_tag').insert(['stone', 'hill'].map((tag) => ({ book_id: books[1].id, tag })))
  assert.deepEqual((await db.migrate.latest(source))[1], ['revise'])
  assert.deepEqual((await db.migrate.latest(source))[1], [])
  assert.deepEqual([await db.schema.hasTable('label'), await db.schema.hasColumn('author', 'name')], [false, true])
  for (const table of ['author', 'book', 'cheap']) show(Object.entries(await db(table).columnInfo()).sort())
}

async function query () {
  assert.deepEqual(await db('author').join('book', 'author_id', 'author.id').join('book_tag', 'book_id', 'book.id')
    .whereJsonPath('profile', '$.city', '=', 'Oban').whereILike('title', 'cairn%').where('keywords', '@>', ['k1'])
    .groupBy('name', 'pages').select('name', 'pages').count(), [{ name: 'Ada', pages: 11, count: '2' }])
  assert.deepEqual(await db('author').insert({ email: 'ada@example.com', name: 'Ada L' }).onConflict('email').merge().returning('name'), [{ name: 'Ada L' }])
  await db('author').update({ profile: db.jsonSet('profile', '$.city', '"Ayr"') })
  assert.equal((await db('author').whereJsonSupersetOf('profile', { city: 'Ayr' })).length, 1)
  assert.deepEqual(await db.with('ranked', db('book').select('title').rowNumber('n', 'price')).from('ranked').where('n', 2).pluck('title'), ['Cairn 1'])
}

async function transact () {
  const cheapest = (tx) => tx('book').orderBy('price').first().forUpdate()
  await db.transaction(async (tx) => {
    assert.equal((await cheapest(tx)).title, 'Cairn 0')
    assert.equal((await cheapest(db).skipLocked()).title, 'Cairn 1')
    await failsWith('55P03', cheapest(db).noWait())
    await failsWith('23514', tx.transaction((nested) => nested('book').update({ format: 'stone' })))
    await tx('book').where('price', 0).delete()
  }, { isolationLevel: 'serializable' })
  await assert.rejects(db.raw('SELECT pg_sleep(60)').timeout(200, { cancel: true }), /timeout/)
  assert.deepEqual(await db('cheap'), [{ title: 'Cairn 1' }])
}

await runPart({
  async ordinary () {
    await migrate()
    await query()
    await transact()
  },
  async big () {
    await db.schema.createTable('play__b', (t) => {
      t.string('account', 18)
      t.timestamp('at')
      t.text('game')
      t.integer('score')
      t.primary(['account', 'at'])
    })
    await db('play__b').insert(plays)
    await db('play__b').insert({ account: 'a', at: day(4), score: 40 })
    checkPage(await db('play__b').where('account', 'a').where('at', '>', day(3)).orderBy('at').limit(2))
    await failsWith('0A000', db('play__b').where('score', 40))
  }
})
await db.destroy()
