import os

SECRET_KEY = "only for this test, which listens on loopback"
# Superset keeps its own tables in the server under test too.
SQLALCHEMY_DATABASE_URI = os.environ["DATABASE_URL"].replace("postgres://", "postgresql://")
WTF_CSRF_ENABLED = False
RATELIMIT_ENABLED = False
