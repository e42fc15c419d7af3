from django.contrib.auth.models import User
from django.db import models


class Play(models.Model):
    pk = models.CompositePrimaryKey("account", "at")
    account = models.CharField(max_length=18)
    at = models.DateTimeField()
    game = models.TextField(null=True)
    score = models.IntegerField(null=True)
    referee = models.ForeignKey(User, models.DO_NOTHING, null=True)

    class Meta:
        db_table = "play__b"
