"""Migrates and uses a schema, and prints what reflection finds."""
import datetime
import unittest
from decimal import Decimal

import sqlalchemy as sa
from alembic import command
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import exc, orm
from sqlalchemy.dialects import postgresql as pg

from migrate import engine, migrate, new_project
from models import Status, declare

check = unittest.TestCase()


def fill(m):
    with orm.Session(engine) as session, session.begin():
        tags = [m.Tag(label="stone"), m.Tag(label="hill")]
        session.add(m.Author(email="ada@example.com", name="Ada", profile={"city": "Oban", "awards": [1, 2]}, books=[
            m.Book(title=f"Cairn {n}", price=n, pages=100 + n, keywords=["walk", f"k{n}"], tags=tags[:n % 3],
                   status=Status.published if n % 2 else Status.draft)
            for n in range(30)
        ]))


def query(m):
    Author, Book, Tag = m.Author, m.Book, m.Tag
    with orm.Session(engine) as session:
        ada = session.scalars(sa.select(Author).where(Author.profile["city"].astext == "Oban", Author.profile.has_key("awards"))
                              .options(orm.selectinload(Author.books).joinedload(Book.tags))).one()
        check.assertEqual(sum(len(book.tags) for book in ada.books), 30)
        book = session.scalars(sa.select(Book).where(Book.keywords.contains(["k7"]), Book.title.ilike("cairn%"))).one()
        check.assertEqual((book.status, book.price, book.title_length, book.in_stock), (Status.published, Decimal(7), 7, True))
        per_tag = sa.select(Tag.label, sa.func.count()).join_from(Book, Book.tags).group_by(Tag.label).order_by(Tag.label)
        check.assertEqual(session.execute(per_tag).all(), [("hill", 10), ("stone", 20)])
        ranked = sa.select(Book.title, sa.func.rank().over(partition_by=Book.status, order_by=Book.price.desc()).label("n")).cte()
        check.assertCountEqual(session.scalars(sa.select(ranked.c.title).where(ranked.c.n == 1)), ["Cairn 28", "Cairn 29"])
        check.assertEqual(sum(1 for _ in session.scalars(sa.select(Book).execution_options(yield_per=7))), 30)
        book.loan = datetime.timedelta(days=14)
        session.commit()
        check.assertEqual((book.loan.days, book.version), (14, 2))


def transact(m):
    Author, Book = m.Author, m.Book
    with orm.Session(engine) as session, orm.Session(engine) as other:
        upsert = pg.insert(Author).values([{"email": "ada@example.com", "name": "Ada L"}, {"email": "bo@example.com", "name": "Bo"}])
        upsert = upsert.on_conflict_do_update(index_elements=[Author.email], set_={"name": upsert.excluded.name})
        check.assertEqual(session.scalars(upsert.returning(Author.name)).all(), ["Ada L", "Bo"])
        with check.assertRaises(exc.IntegrityError) as caught, session.begin_nested():
            session.add(Author(email="ADA@example.com", name="Twin"))
        check.assertEqual(caught.exception.orig.diag.constraint_name, "author_lower_email")
        session.commit()

        first = sa.select(Book.title).order_by(Book.price).limit(1)
        check.assertEqual(session.scalar(first.with_for_update()), "Cairn 0")
        check.assertEqual(other.scalar(first.with_for_update(skip_locked=True)), "Cairn 1")
        with check.assertRaisesRegex(exc.OperationalError, "could not obtain lock"):
            other.scalar(first.with_for_update(nowait=True))
        other.rollback()
        session.execute(sa.delete(Author))
        check.assertEqual(session.scalar(sa.select(sa.func.count(Book.id))), 0)
        session.rollback()
        check.assertEqual(session.scalar(sa.select(sa.func.count(Book.id))), 30)


def rename():
    """Autogenerate cannot detect these, so people write them."""
    with engine.begin() as connection:
        op = Operations(MigrationContext.configure(connection))
        op.rename_table("tag", "topic")
        op.alter_column("topic", "label", new_column_name="name")
        op.execute("ALTER TYPE status ADD VALUE 'retired'")
        op.execute("CREATE VIEW cheap AS SELECT id, title FROM book WHERE price < 5")


def reflect():
    inspector = sa.inspect(engine)
    for aspect in "columns", "pk_constraint", "foreign_keys", "indexes", "unique_constraints", "check_constraints", "table_comment":
        for table, found in sorted(getattr(inspector, "get_multi_" + aspect)(kind=sa.engine.ObjectKind.ANY).items()):
            print(aspect, table, found)
    print(inspector.get_schema_names(), inspector.get_enums(), sorted(inspector.get_sequence_names()), inspector.get_view_definition("cheap"))


project, first, revised = new_project(), declare(revised=False), declare(revised=True)
migrate(project, first.metadata)
fill(first)
migrate(project, revised.metadata)
command.downgrade(project, "-1")
command.upgrade(project, "head")
query(revised)
transact(revised)
rename()
reflect()
