import enum
import uuid
from types import SimpleNamespace

import sqlalchemy as sa
from sqlalchemy import orm
from sqlalchemy.dialects import postgresql as pg
from sqlalchemy.orm import mapped_column as column


class Status(enum.Enum):
    draft = 1
    published = 2


def declare(revised):
    """Returns the models as first written, or as revised."""

    class Base(orm.DeclarativeBase):
        metadata = sa.MetaData(naming_convention={"uq": "%(table_name)s_%(column_0_N_name)s_key"})

    book_tag = sa.Table(
        "book_tag", Base.metadata,
        sa.Column("book_id", sa.ForeignKey("book.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("tag_id", sa.ForeignKey("tag.id", deferrable=True, initially="DEFERRED"), primary_key=True),
    )

    class Author(Base):
        __tablename__ = "author"
        id = column(sa.Uuid, primary_key=True, default=uuid.uuid4, server_default=sa.func.gen_random_uuid())
        email = column(sa.String(200 if revised else 80), nullable=False, unique=True, comment="Signs in with it")
        name = column(sa.Text, nullable=not revised)
        profile = column(pg.JSONB, nullable=False, server_default="{}")
        joined = column(sa.DateTime(timezone=True), server_default=sa.func.now())
        books = orm.relationship("Book", back_populates="author", cascade="all, delete-orphan")
        __table_args__ = (
            sa.Index("author_lower_email", sa.func.lower(email), unique=True),
            sa.Index("author_profile", profile, postgresql_using="gin"),
            {"comment": "People who write"},
        )

    class Book(Base):
        __tablename__ = "book"
        id = column(sa.BigInteger, sa.Identity(start=10), primary_key=True)
        author_id = column(sa.ForeignKey("author.id", ondelete="CASCADE"), nullable=False)
        title = column(sa.String(100), nullable=False)
        status = column(sa.Enum(Status), nullable=False, server_default="draft")
        price = column(sa.Numeric(12 if revised else 8, 2), server_default="1.50" if revised else "0")
        pages = column(sa.BigInteger if revised else sa.SmallInteger)
        keywords = column(pg.ARRAY(sa.String(20)), server_default="{}")
        title_length = column(sa.Integer, sa.Computed("length((title)::text)", persisted=True))
        version = column(sa.Integer, nullable=False, server_default="1")
        if revised:
            loan = column(sa.Interval)
            in_stock = column(sa.Boolean, nullable=False, server_default=sa.true())
        else:
            cover = column(sa.LargeBinary)
        author = orm.relationship(Author, back_populates="books")
        tags = orm.relationship("Tag", secondary=book_tag)
        __mapper_args__ = {"version_id_col": version}
        __table_args__ = (
            sa.CheckConstraint("price >= 0", name="price_not_negative"),
            sa.UniqueConstraint("author_id", "title"),
            sa.Index("book_for_sale", "author_id", price.desc(), postgresql_where=sa.text("status = 'published'"),
                     postgresql_include=["title"] if revised else []),
            sa.Index("book_title", "title", unique=revised, postgresql_ops={"title": "varchar_pattern_ops"}),
        )

    class Tag(Base):
        __tablename__ = "tag"
        id = column(sa.Integer, primary_key=True)
        label = column(sa.String(30), unique=True)
        parent_id = column(sa.ForeignKey("tag.id", name="tag_parent", ondelete="SET NULL" if revised else None))

    return SimpleNamespace(metadata=Base.metadata, Author=Author, Book=Book, Tag=Tag)
