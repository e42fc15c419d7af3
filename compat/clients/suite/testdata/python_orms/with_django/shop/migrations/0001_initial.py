from django.db import migrations, models


class Migration(migrations.Migration):
    """The schema as it first was. makemigrations takes it from the second migration to today's models."""

    operations = [
        migrations.CreateModel("Writer", [
            ("id", models.AutoField(primary_key=True)),
            ("mail", models.CharField(max_length=40, db_index=True)),
            ("name", models.CharField(max_length=40, null=True)),
            ("age", models.CharField(max_length=3, null=True)),
            ("fax", models.CharField(max_length=20, null=True, unique=True)),
        ]),
        migrations.CreateModel("Book", [
            ("id", models.AutoField(primary_key=True)),
            ("title", models.CharField(max_length=40)),
            ("author", models.ForeignKey("Writer", models.CASCADE)),
        ], {"unique_together": {("author", "title")}}),
        migrations.RunSQL(
            ["INSERT INTO shop_writer (mail, age) VALUES ('old@example.com', '71')",
             "INSERT INTO shop_book (title, author_id) VALUES ('Old', 1)", "SET CONSTRAINTS ALL IMMEDIATE"],
            ["DELETE FROM shop_book", "DELETE FROM shop_writer", "SET CONSTRAINTS ALL IMMEDIATE"]),
    ]
