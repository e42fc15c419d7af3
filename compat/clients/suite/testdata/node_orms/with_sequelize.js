import assert from 'node:assert/strict'
import { DataTypes as T, Deferrable, Op, Sequelize, Transaction, UniqueConstraintError } from 'sequelize'
import { checkPage, day, failsWith, plays, runPart, show, url } from './parts.js'

const db = new Sequelize(url, { logging: false })
const schema = db.getQueryInterface()

function declare (revised) {
  const Author = db.define('author', {
    id: { type: T.UUID, primaryKey: true, defaultValue: T.UUIDV4 },
    email: { type: T.STRING(revised ? 200 : 80), allowNull: false, comment: 'Signs in with it' },
    [revised ? 'name' : 'alias']: T.TEXT,
    profile: { type: T.JSONB, defaultValue: {} }
  }, { paranoid: true, indexes: [{ unique: true, fields: ['email'] }, { fields: ['profile'], using: 'gin', operator: 'jsonb_path_ops' }] })
  const Book = db.define('book', {
    title: { type: T.STRING, allowNull: false },
    status: { type: revised ? T.ENUM('draft', 'review', 'published') : T.ENUM('draft', 'published'), defaultValue: 'draft' },
    price: T.DECIMAL(revised ? 12 : 8, 2),
    keywords: { type: T.ARRAY(T.TEXT), defaultValue: [] },
    ...(revised ? { released: T.DATEONLY } : { cover: T.BLOB })
  }, { version: true, indexes: [{ name: 'for_sale', fields: ['authorId', { name: 'price', order: 'DESC' }], where: { status: 'published' } }] })
  const Tag = db.define('tag', { label: { type: T.STRING, primaryKey: true } }, { timestamps: false })
  Author.hasMany(Book, { onDelete: 'CASCADE', foreignKey: { allowNull: false } })
  Book.belongsTo(Author)
  Book.belongsToMany(Tag, { through: 'book_tags' })
  return { Author, Book, Tag }
}

async function describe () {
  const found = {}
  for (const table of (await schema.showAllTables()).sort()) {
    const keys = await schema.getForeignKeyReferencesForTable(table)
    found[table] = {
      columns: Object.entries(await schema.describeTable(table)).map(([name, column]) => [name, { ...column, special: column.special.sort() }]).sort(),
      indexes: await schema.showIndex(table),
      keys: keys.map((key) => `${key.columnName} ${key.referencedTableName}`).sort()
    }
  }
  return found
}

async function migrate () {
  const { Author, Book, Tag } = declare(false)
  await db.sync()
  await db.sync({ force: true })
  const books = [0, 1, 2, 3].map((n) => ({ title: `Cairn ${n}`, price: n, keywords: [`k${n}`] }))
  const ada = await Author.create({ email: 'ada@example.com', alias: 'Ada', profile: { city: 'Oban' }, books }, { include: Book })
  await ada.books[1].setTags(await Tag.bulkCreate([{ label: 'stone' }, { label: 'hill' }]))

  await db.transaction(async (transaction) => {
    await schema.renameColumn('authors', 'alias', 'name', { transaction })
    await schema.addConstraint('books', { type: 'check', name: 'price_not_negative', fields: ['price'], where: { price: { [Op.gte]: 0 } }, transaction })
  })
  const revised = declare(true)
  await db.sync({ alter: true })
  const migrated = await describe()
  await db.sync({ alter: true })
  assert.deepEqual(await describe(), migrated)
  show(migrated)
  return revised
}

async function query ({ Author, Book, Tag }) {
  const { count, rows: [ada] } = await Author.findAndCountAll({
    where: { 'profile.city': 'Oban', name: { [Op.iLike]: 'a%' } },
    include: { model: Book, where: { keywords: { [Op.overlap]: ['k1', 'k2'] } }, include: Tag },
    order: [[Book, 'price']], limit: 1, distinct: true
  })
  assert.deepEqual([count, ada.books.map((book) => [book.price, book.keywords, book.tags.length])], [1, [['1.00', ['k1'], 2], ['2.00', ['k2'], 0]]])
  await ada.books[0].update({ status: 'review', released: '2025-02-03' })
  await ada.books[0].increment('price', { by: 10 })
  assert.equal(await Book.sum('price', { where: { status: { [Op.gt]: 'draft' } } }), 11)

  assert.equal((await Author.upsert({ email: 'ada@example.com', name: 'Ada L' }, { fields: ['name'], conflictFields: ['email'] }))[0].id, ada.id)
  assert.equal((await Author.findCreateFind({ where: { email: 'bo@example.com' } }))[1], true)
  await assert.rejects(Author.create({ email: 'bo@example.com' }), (e) => e instanceof UniqueConstraintError && e.fields.email === 'bo@example.com')
  await Author.destroy({ where: { email: 'bo@example.com' } })
  assert.deepEqual([await Author.count(), await Author.count({ paranoid: false })], [1, 2])
}

async function transact ({ Book }) {
  const cheapest = (transaction, skipLocked) => Book.findOne({ order: ['price'], lock: true, skipLocked, transaction })
  await db.transaction({ isolationLevel: Transaction.ISOLATION_LEVELS.REPEATABLE_READ, deferrable: Deferrable.SET_DEFERRED }, async (transaction) => {
    assert.equal((await cheapest(transaction)).title, 'Cairn 0')
    assert.equal((await db.transaction((other) => cheapest(other, true))).title, 'Cairn 2')
    await failsWith('23514', db.transaction({ transaction }, (nested) => Book.update({ price: -1 }, { where: {}, transaction: nested })))
    await Book.destroy({ where: { price: 0 }, transaction })
  })
  assert.equal(await Book.count(), 3)
}

await runPart({
  async ordinary () {
    const models = await migrate()
    await query(models)
    await transact(models)
  },
  async big () {
    const Play = db.define('play', {
      account: { type: T.STRING(18), primaryKey: true },
      at: { type: T.DATE, primaryKey: true },
      game: T.TEXT,
      score: T.INTEGER
    }, { tableName: 'play__b', timestamps: false, indexes: [{ fields: ['game'] }] })
    Play.belongsTo(db.define('referee', {}))
    await db.sync()
    await db.sync({ alter: true })
    await Play.bulkCreate(plays)
    await Play.create({ account: 'a', at: day(4), score: 40 })
    const page = await Play.findAll({ where: { account: 'a', at: { [Op.gt]: day(3) } }, order: ['at'], limit: 2 })
    checkPage(page)
    await page[0].update({ game: 'chess' })
    await page[1].destroy()
    await failsWith('0A000', Play.findAll({ where: { score: 40 } }))
  }
})
await db.close()
