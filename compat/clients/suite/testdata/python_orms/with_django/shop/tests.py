import datetime
import io
import tempfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission, User
from django.contrib.postgres.aggregates import ArrayAgg
from django.core.management import call_command
from django.db import IntegrityError, OperationalError, connection, transaction
from django.db.models import Avg, Count, Exists, F, OuterRef, Q, Subquery, Sum, Window
from django.db.models.functions import Rank, TruncMonth
from django.test import TestCase, TransactionTestCase

from .models import Author, Book, Chapter, Tag


def fill():
    ada = Author.objects.create(email="ada@example.com", name="Ada", address="10.0.0.1", profile={"city": "Oban", "awards": [1, 2]},
                                joined=datetime.datetime(2025, 3, 1, 2, tzinfo=datetime.UTC))
    books = Book.objects.bulk_create(Book(author=ada, title=f"Cairn {n}", price=n, keywords=["walk", f"k{n}"]) for n in range(6))
    books[1].tags.set(Tag.objects.bulk_create([Tag(slug="stone", rank=1), Tag(slug="hill", rank=2)]))
    return ada


class Queries(TestCase):
    @classmethod
    def setUpTestData(cls):
        cls.ada = fill()

    def test_lookups(self):
        for lookup in [
            Q(profile__city="Oban"), Q(profile__awards__1__gt=1), Q(profile__contains={"awards": [2]}), Q(profile__has_keys=["city"]),
            Q(profile__city__icontains="BAN"), Q(name__iregex="^a.a$"), Q(email__istartswith="ADA"), Q(address="10.0.0.1"),
            Q(joined__year=2025, joined__month=2, joined__week_day=6), Q(joined__date=datetime.date(2025, 2, 28)),
            Q(book__keywords__contains=["k2"]), Q(book__keywords__1="k3"), Q(book__keywords__overlap=["k4", "none"]),
            Q(book__tags__slug="hill"), Exists(Book.objects.filter(author=OuterRef("pk"), price=5)),
        ]:
            with self.subTest(lookup):
                self.assertEqual(Author.objects.get(lookup), self.ada)

    def test_reports(self):
        self.assertEqual(self.ada.book_set.aggregate(mean=Avg("price"), cheap=Sum("price", filter=Q(price__lt=3))),
                         {"mean": Decimal("2.5"), "cheap": 3})
        dearest = Book.objects.filter(author=OuterRef("pk")).order_by("-price").values("title")[:1]
        ada = Author.objects.annotate(month=TruncMonth("joined"), books=Count("book"), dearest=Subquery(dearest)).get(name="Ada")
        self.assertEqual((ada.month.month, ada.books, ada.dearest), (2, 6, "Cairn 5"))
        self.assertEqual(self.ada.book_set.annotate(n=Window(Rank(), order_by="-price")).get(n=2).price, 4)
        self.assertEqual(Tag.objects.aggregate(all=ArrayAgg("slug", order_by="slug")), {"all": ["hill", "stone"]})
        self.assertEqual(self.ada.book_set.order_by("author", "-price").distinct("author").first().price, 5)
        self.assertEqual(sum(len(book.tags.all()) for book in Book.objects.prefetch_related("tags").iterator(chunk_size=2)), 2)

    def test_writes(self):
        Author.objects.bulk_create([Author(email="ada@example.com", age=36), Author(email="bo@example.com", age=9)],
                                   update_conflicts=True, unique_fields=["email"], update_fields=["age"])
        self.assertEqual(Author.objects.get(name="Ada").age, 36)
        books = list(self.ada.book_set.all())
        for book in books:
            book.loan, book.cover = datetime.timedelta(days=int(book.price)), b"\0\xff"
        Book.objects.bulk_update(books, ["loan", "cover"])
        self.assertEqual(Author.objects.filter(book__loan__gt=datetime.timedelta(days=3)).count(), 2)
        chapter, created = Chapter.objects.update_or_create(isbn="1", number=1, defaults={"text": "Once"})
        self.assertEqual((chapter.size, created), (4, True))
        Tag.objects.update(rank=3 - F("rank"))
        self.assertEqual(self.ada.delete()[0], 9)

    def test_constraints(self):
        with self.assertRaisesRegex(IntegrityError, "price_not_negative"), transaction.atomic():
            Book.objects.update(price=F("price") - 1)
        with self.assertRaisesRegex(IntegrityError, "author_lower_email"), transaction.atomic():
            Author.objects.create(email="ADA@example.com")
        with self.assertRaisesRegex(IntegrityError, "foreign key"), transaction.atomic():
            Book.objects.create(author_id=999, title="Orphan")
            connection.check_constraints()

    def test_admin(self):
        user = User.objects.create_user("staff", password="secret", is_staff=True)
        user.user_permissions.set(Permission.objects.filter(content_type__app_label="shop"))
        self.assertRedirects(self.client.post("/admin/login/?next=/admin/", {"username": "staff", "password": "secret"}), "/admin/")
        self.assertContains(self.client.get("/admin/shop/author/?q=ada&_facets=1"), "1 result")
        form = {"author": self.ada.pk, "title": "New", "status": "published", "price": "2.50", "keywords": "a,b"}
        self.assertRedirects(self.client.post("/admin/shop/book/add/", form), "/admin/shop/book/")
        self.assertContains(self.client.post("/admin/shop/book/add/", form), "published_once")
        self.assertEqual(LogEntry.objects.get().get_edited_object().keywords, ["a", "b"])


class Transactions(TransactionTestCase):
    def test_locks(self):
        def cheapest(**how):
            try:
                with transaction.atomic():
                    return Book.objects.filter(author__name="Ada").select_for_update(of=["self"], **how).order_by("price").first().price
            finally:
                connection.close()

        fill()
        with transaction.atomic(), ThreadPoolExecutor() as other:
            Book.objects.select_for_update().get(title="Cairn 0")
            self.assertEqual(other.submit(cheapest, skip_locked=True).result(), 1)
            self.assertIsInstance(other.submit(cheapest, nowait=True).exception(), OperationalError)

    def test_fixtures(self):
        fill()
        with tempfile.NamedTemporaryFile(suffix=".json") as fixture:
            call_command("dumpdata", "shop", output=fixture.name, stdout=io.StringIO())
            call_command("flush", interactive=False)
            call_command("loaddata", fixture.name, verbosity=0)
        self.assertEqual(Book.objects.get(tags__slug="hill").title, "Cairn 1")
        last = Book.objects.last()
        self.assertEqual(Book.objects.create(author=last.author).pk, last.pk + 1)
