from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("shop", "0001_initial")]
    operations = [migrations.RenameModel("Writer", "Author"), migrations.RenameField("Author", "mail", "email")]
