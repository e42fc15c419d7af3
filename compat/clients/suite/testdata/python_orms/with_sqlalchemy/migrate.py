"""Drives Alembic's autogenerate as `alembic revision --autogenerate` does."""
import argparse
import contextlib
import io
import os
import tempfile

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

engine = sa.create_engine(os.environ["DATABASE_URL"].replace("postgres://", "postgresql+psycopg://"))

ENV = """
from alembic import context

given = context.config.attributes
with given["engine"].connect() as connection:
    context.configure(connection=connection, target_metadata=given["metadata"], compare_server_default=True)
    with context.begin_transaction():
        context.run_migrations()
"""


def new_project():
    folder = tempfile.mkdtemp(dir=".")
    with contextlib.redirect_stdout(io.StringIO()):
        command.init(Config(f"{folder}/alembic.ini"), f"{folder}/migrations")
    with open(f"{folder}/migrations/env.py", "w") as env:
        env.write(ENV)
    return Config(f"{folder}/alembic.ini", attributes={"engine": engine}, cmd_opts=argparse.Namespace(quiet=True))


def migrate(config, metadata):
    """Generates and applies a revision, after which Alembic must find nothing to change."""
    config.attributes["metadata"] = metadata
    command.revision(config, autogenerate=True)
    command.upgrade(config, "head")
    command.check(config)
