from django.db import models


class Play(models.Model):
    pk = models.CompositePrimaryKey("account", "at")
    account = models.CharField(max_length=18)
    at = models.DateTimeField()
    game = models.TextField(null=True)
    score = models.IntegerField(null=True)

    class Meta:
        db_table = "play__b"
