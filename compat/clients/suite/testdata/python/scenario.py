"""What the scenarios of the Python drivers share."""

import contextlib
import os
import sys
import threading

URL = os.environ["DATABASE_URL"]


def run(**parts):
    """Runs the steps of the part that the command line names."""
    for step in parts[sys.argv[1]]:
        print("#", step.__name__)
        step()


def expect(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


@contextlib.contextmanager
def fails_with(sqlstate):
    try:
        yield
    except Exception as error:
        state = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None) or error.args[0]
        if state != sqlstate:
            raise
    else:
        raise AssertionError(f"no error {sqlstate}")


@contextlib.contextmanager
def cancelling(cancel):
    """Cancels until the block ends, since a request that comes before its statement is lost."""
    ended = threading.Event()

    def repeat():
        while not ended.wait(0.2):
            cancel()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def big_object(cursor, mark="%s"):
    """Merges, pages and is refused through a DB-API cursor in autocommit."""
    cursor.executemany(
        f"INSERT INTO event__b VALUES ({mark}, {mark}, {mark}, {mark})", [("b", 25, "click", None), ("b", 26, "buy", 0)]
    )
    pages, before = [], 100
    while True:
        cursor.execute(
            f"SELECT seq__c, kind__c, score__c FROM event__b WHERE account__c = {mark} AND seq__c < {mark}"
            f" ORDER BY seq__c DESC LIMIT {mark}",
            ("b", before, 10),
        )
        if not (page := [tuple(row) for row in cursor.fetchall()]):
            break
        pages.append(page)
        before = page[-1][0]
    expect([len(page) for page in pages], [10, 10, 6])
    expect(pages[0][:2], [(26, "buy", 0), (25, "click", 25)])
    with fails_with("0A000"):
        cursor.execute(f"SELECT * FROM event__b WHERE kind__c = {mark}", ("buy",))
