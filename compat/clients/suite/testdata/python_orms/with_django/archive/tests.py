import datetime

from django.contrib.auth.models import User
from django.db import NotSupportedError
from django.test import TestCase, TransactionTestCase

from .models import Play


def day(n):
    return datetime.datetime(2025, 1, n, tzinfo=datetime.UTC)


class BigObject(TestCase):
    @classmethod
    def setUpTestData(cls):
        referee = User.objects.create_user("ref")
        Play.objects.bulk_create(Play(account=a, at=day(n), game="go", score=n, referee=referee) for a in "ab" for n in range(1, 10))

    def test_merge_and_page(self):
        Play.objects.create(account="a", at=day(4), score=40)
        page = Play.objects.filter(account="a", at__gt=day(3)).order_by("at")[:2]
        self.assertEqual([(play.game, play.score) for play in page], [("go", 40), ("go", 5)])

    def test_whole_keys(self):
        play = Play.objects.first()
        play.game = "chess"
        play.save()
        self.assertEqual(Play.objects.get(pk=("a", day(1))).game, "chess")
        self.assertEqual(Play.objects.filter(pk__in=[play.pk, ("b", day(2))]).delete()[0], 2)

    def test_lookup(self):
        self.assertEqual(Play.objects.filter(referee__username="ref").select_related("referee")[0].referee.play_set.count(), 18)

    def test_refusal(self):
        with self.assertRaisesRegex(NotSupportedError, "cannot filter big object"):
            Play.objects.filter(score=4).exists()


class Flush(TransactionTestCase):
    def test_rows_outlive_their_parent(self):
        Play.objects.create(account="a", at=day(1), referee=User.objects.create_user("ref"))
        User.objects.all().delete()
        self.assertEqual(Play.objects.count(), 1)
