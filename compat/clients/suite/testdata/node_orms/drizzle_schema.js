import { relations, sql } from 'drizzle-orm'
import * as pg from 'drizzle-orm/pg-core'

// The tables as first written, or as revised.
export function declare (revised) {
  const status = pg.pgEnum('status', revised ? ['draft', 'review', 'published'] : ['draft', 'published'])
  const author = pg.pgTable('author', {
    id: pg.uuid().primaryKey().defaultRandom(),
    email: pg.varchar({ length: revised ? 200 : 80 }).notNull().unique(),
    name: revised ? pg.text().notNull() : pg.text(),
    profile: pg.jsonb().default({}),
    joined: pg.timestamp({ withTimezone: true }).defaultNow()
  }, (t) => [pg.index('author_profile').using('gin', t.profile)])
  const book = pg.pgTable('book', {
    id: pg.integer().primaryKey().generatedAlwaysAsIdentity(),
    author: pg.uuid().notNull().references(() => author.id, { onDelete: 'cascade' }),
    title: pg.text().notNull(),
    status: status().default('draft'),
    price: pg.numeric({ precision: revised ? 12 : 8, scale: 2 }),
    keywords: pg.text().array(),
    ...(revised && { inStock: pg.boolean('in_stock').notNull().default(true) })
  }, (t) => [
    pg.check('price_not_negative', sql`${t.price} >= 0`),
    pg.index('by_price').on(t.author, t.price.desc()),
    ...(revised ? [pg.uniqueIndex('one_title').on(t.author, t.title)] : [])
  ])
  const tag = pg.pgTable('tag', { id: pg.serial().primaryKey(), label: pg.text().notNull() })
  const bookTag = pg.pgTable('book_tag', {
    book: pg.integer().notNull().references(() => book.id),
    tag: pg.integer().notNull().references(() => tag.id)
  }, (t) => [pg.primaryKey({ columns: [t.book, t.tag] })])
  return {
    status, author, book, tag, bookTag,
    ofAuthor: relations(author, ({ many }) => ({ books: many(book) })),
    ofBook: relations(book, ({ one, many }) => ({ writer: one(author, { fields: [book.author], references: [author.id] }), tags: many(bookTag) })),
    ofBookTag: relations(bookTag, ({ one }) => ({
      tagged: one(book, { fields: [bookTag.book], references: [book.id] }),
      target: one(tag, { fields: [bookTag.tag], references: [tag.id] })
    }))
  }
}

export const referee = pg.pgTable('referee', { id: pg.serial().primaryKey() })

export const play = pg.pgTable('play__b', {
  account: pg.varchar({ length: 18 }).notNull(),
  at: pg.timestamp({ withTimezone: true }).notNull(),
  game: pg.text(),
  score: pg.integer(),
  referee: pg.integer().references(() => referee.id, { onDelete: 'set null' })
}, (t) => [pg.index().on(t.game), pg.primaryKey({ columns: [t.account, t.at] })])
