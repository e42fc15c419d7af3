import uuid

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Length, Lower, Now


class Author(models.Model):
    email = models.EmailField(unique=True, db_comment="Signs in with it")
    name = models.TextField(default="")
    age = models.PositiveSmallIntegerField(null=True, blank=True)
    profile = models.JSONField(default=dict, blank=True)
    address = models.GenericIPAddressField(null=True, blank=True)
    joined = models.DateTimeField(db_default=Now())

    class Meta:
        db_table_comment = "People who write"
        constraints = [models.UniqueConstraint(Lower("email"), name="author_lower_email")]
        indexes = [GinIndex(fields=["profile"], name="author_profile")]


class Tag(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    slug = models.SlugField(unique=True)
    rank = models.IntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rank"], name="tag_rank", deferrable=models.Deferrable.DEFERRED)]


class Book(models.Model):
    author = models.ForeignKey(Author, models.CASCADE)
    title = models.CharField(max_length=100)
    status = models.CharField(max_length=9, choices=models.TextChoices("Status", "draft published"), db_default="draft")
    price = models.DecimalField(max_digits=8, decimal_places=2, default=0)
    keywords = ArrayField(models.CharField(max_length=20), default=list, blank=True)
    loan = models.DurationField(null=True, blank=True)
    cover = models.BinaryField(null=True)
    tags = models.ManyToManyField(Tag, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(price__gte=0), name="price_not_negative"),
            models.UniqueConstraint(fields=["author", "title"], condition=Q(status="published"), name="published_once"),
        ]
        indexes = [models.Index(fields=["author", "-price"], include=["title"], name="book_by_price")]


class Chapter(models.Model):
    pk = models.CompositePrimaryKey("isbn", "number")
    isbn = models.CharField(max_length=13)
    number = models.IntegerField()
    text = models.TextField()
    size = models.GeneratedField(expression=Length(F("text")), output_field=models.IntegerField(), db_persist=True)
