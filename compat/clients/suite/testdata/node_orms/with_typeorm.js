import assert from 'node:assert/strict'
import { ArrayContains, DataSource, EntitySchema, ILike, JsonContains, MoreThan } from 'typeorm'
import { checkPage, day, failsWith, plays, runPart, show, url } from './parts.js'

const connect = (entities) => new DataSource({ type: 'postgres', url, entities: entities.map((entity) => new EntitySchema(entity)) }).initialize()

// The entities as first written, or as revised.
const declare = (revised) => [{
  name: 'author',
  comment: 'People who write',
  columns: {
    id: { type: 'uuid', primary: true, generated: 'uuid' },
    email: { type: 'varchar', length: 80, unique: true, comment: 'Signs in with it' },
    name: { type: 'text', name: revised ? 'name' : 'alias', nullable: true },
    profile: { type: 'jsonb', default: {} },
    joined: { type: 'timestamptz', createDate: true },
    left: { type: 'timestamptz', deleteDate: true, nullable: true }
  },
  relations: { books: { type: 'one-to-many', target: 'book', inverseSide: 'author', cascade: true } }
}, {
  name: 'book',
  columns: {
    id: { type: 'int', primary: true, generated: true },
    title: { type: 'varchar', nullable: !revised },
    status: { type: 'enum', enum: revised ? ['draft', 'review', 'published'] : ['draft', 'published'], default: 'draft' },
    formats: { type: 'enum', enum: revised ? ['paper', 'audio', 'screen'] : ['paper', 'audio'], array: true, default: ['paper'] },
    price: { type: 'numeric', precision: revised ? 12 : 8, scale: 2, default: 0 },
    keywords: { type: 'text', array: true, default: [] },
    version: { type: 'int', version: true },
    ...(revised ? { letters: { type: 'int', generatedType: 'STORED', asExpression: 'length(title)' } } : { cover: { type: 'bytea', nullable: true } })
  },
  relations: {
    author: { type: 'many-to-one', target: 'author', inverseSide: 'books', onDelete: 'CASCADE', deferrable: 'INITIALLY DEFERRED' },
    tags: { type: 'many-to-many', target: 'tag', joinTable: true, cascade: true }
  },
  indices: [{ columns: ['author', 'price'], where: 'price > 0' }],
  uniques: revised ? [{ columns: ['author', 'title'] }] : [],
  checks: [{ expression: 'price >= 0' }]
}, {
  name: 'tag',
  columns: { id: { type: 'bigint', primary: true, generated: 'identity' }, label: { type: 'text' } }
}, {
  name: 'cheap', type: 'view', expression: 'SELECT label FROM tag', columns: { label: { type: 'text' } }
}]

// Applies what migration:generate would write, after which it must find nothing.
async function migrate (entities) {
  const db = await connect(entities)
  await db.synchronize()
  assert.deepEqual((await db.driver.createSchemaBuilder().log()).upQueries, [])
  return db
}

async function query (db) {
  const [authors, books] = [db.getRepository('author'), db.getRepository('book')]
  const [[ada], count] = await authors.findAndCount({
    where: { profile: JsonContains({ city: 'Oban' }), name: ILike('a%'), books: { keywords: ArrayContains(['k1']) } },
    relations: { books: { tags: true } }, order: { email: 'ASC' }, take: 1
  })
  const [book] = ada.books
  assert.deepEqual([count, book.formats, book.letters, book.tags.length], [1, ['paper'], 7, 2])
  assert.equal((await books.save({ ...book, status: 'review', tags: book.tags.slice(1) })).version, 2)
  await authors.upsert([{ email: ada.email, name: 'Ada L' }, { email: 'bo@example.com', name: 'Bo' }], { conflictPaths: ['email'], skipUpdateIfNoValuesChanged: true })
  await authors.softDelete({ name: 'Bo' })
  assert.deepEqual((await authors.find()).map(({ name }) => name), ['Ada L'])
}

async function transact (db) {
  const cheapest = async (tx, onLocked) =>
    (await tx.createQueryBuilder('book', 'b').orderBy('price').limit(1).setLock('pessimistic_write').setOnLocked(onLocked).getOne()).title
  await db.transaction('SERIALIZABLE', async (tx) => {
    assert.equal(await cheapest(tx), 'Cairn 0')
    assert.equal(await db.transaction((other) => cheapest(other, 'skip_locked')), 'Cairn 1')
    await failsWith('23514', tx.transaction((nested) => nested.decrement('book', { title: 'Cairn 0' }, 'price', 1)))
    await tx.delete('book', { title: 'Cairn 0' })
  })
  assert.equal(await db.manager.count('book'), 2)
}

async function describe (db) {
  const runner = db.createQueryRunner()
  for (const name of ['author', 'book', 'book_tags_tag', 'tag']) {
    const { columns, indices, foreignKeys, uniques, checks, comment } = await runner.getTable(name)
    // TypeORM asks for an index's columns in no order.
    for (const index of [...indices, ...uniques]) index.columnNames.sort()
    show([comment, [columns, indices, foreignKeys, uniques, checks].map((parts) => parts.map((part) => JSON.stringify(part)).sort())])
  }
  await runner.release()
}

await runPart({
  async ordinary () {
    const first = await migrate(declare(false))
    const tags = [{ label: 'stone' }, { label: 'hill' }]
    const books = [0, 1, 2].map((n) => ({ title: `Cairn ${n}`, price: n, keywords: [`k${n}`], tags: n === 1 ? tags : [] }))
    await first.manager.save('author', { email: 'ada@example.com', name: 'Ada', profile: { city: 'Oban' }, books })
    await first.destroy()
    const db = await migrate(declare(true))
    await query(db)
    await transact(db)
    await describe(db)
    await db.synchronize(true)
    await db.destroy()
  },
  async big () {
    const db = await migrate([{ name: 'referee', columns: { id: { type: 'int', primary: true } } }, {
      name: 'play',
      tableName: 'play__b',
      columns: {
        account: { type: 'varchar', length: 18, primary: true },
        at: { type: 'timestamptz', primary: true },
        game: { type: 'text', nullable: true },
        score: { type: 'int', nullable: true }
      },
      relations: { referee: { type: 'many-to-one', target: 'referee', onDelete: 'SET NULL' } },
      indices: [{ columns: ['game'] }]
    }])
    const repository = db.getRepository('play')
    await repository.insert(plays)
    await repository.insert({ account: 'a', at: day(4), score: 40 })
    const page = await repository.find({ where: { account: 'a', at: MoreThan(day(3)) }, order: { at: 'ASC' }, take: 2 })
    checkPage(page)
    await repository.save({ ...page[0], game: 'chess' })
    await repository.remove(page)
    await failsWith('0A000', repository.findBy({ score: 40 }))
    await db.destroy()
  }
})
