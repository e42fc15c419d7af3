import datetime
import unittest

import sqlalchemy as sa
from sqlalchemy import exc, orm
from sqlalchemy.orm import mapped_column

from migrate import engine, migrate, new_project

check = unittest.TestCase()


class Base(orm.DeclarativeBase):
    pass


class Player(Base):
    __tablename__ = "player"
    id = mapped_column(sa.String(18), primary_key=True)


class Play(Base):
    __tablename__ = "play__b"
    account = mapped_column(sa.ForeignKey("player.id", ondelete="CASCADE"), primary_key=True)
    at = mapped_column(sa.DateTime(timezone=True), primary_key=True)
    game = mapped_column(sa.Text)
    score = mapped_column(sa.Integer)
    __table_args__ = {"postgresql_with": {"key": "'account, at DESC'"}}


def day(n):
    return datetime.datetime(2025, 1, n, tzinfo=datetime.UTC)


project = new_project()
migrate(project, Base.metadata)
Play.device = mapped_column(sa.Uuid, index=True)
migrate(project, Base.metadata)
with orm.Session(engine) as session:
    session.execute(sa.insert(Play), [{"account": a, "at": day(n), "game": "go", "score": n} for a in "ab" for n in range(1, 10)])
    session.add(Play(account="a", at=day(4), score=40))
    session.commit()

    page = session.scalars(sa.select(Play).where(Play.account == "a", Play.at < day(5)).order_by(Play.at.desc()).limit(2)).all()
    check.assertEqual([(play.game, play.score) for play in page], [("go", 40), ("go", 3)])
    page[0].game = "chess"
    session.delete(page[1])
    session.commit()
    check.assertEqual((session.get(Play, ("a", day(4))).game, session.get(Play, ("a", day(3)))), ("chess", None))

    unindexed = sa.select(Play).where(Play.score == 40)
    check.assertEqual(len(session.scalars(unindexed.suffix_with("ALLOW FILTERING")).all()), 1)
    with check.assertRaisesRegex(exc.NotSupportedError, "cannot filter big object"):
        session.scalars(unindexed)
