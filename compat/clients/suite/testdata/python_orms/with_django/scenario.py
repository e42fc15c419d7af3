"""Runs the management commands that a developer would, for the part that the argument names."""
import os
import sys

import django
from django.core.management import call_command

if __name__ == "__main__":
    app = os.environ["APP"] = {"ordinary": "shop", "big": "archive"}[sys.argv[1]]
    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    django.setup()
    call_command("makemigrations", app, interactive=False, verbosity=0)
    call_command("migrate", verbosity=0)
    call_command("migrate", app, "zero", verbosity=0)
    call_command("migrate", verbosity=0)
    call_command("makemigrations", check_changes=True, verbosity=0)
    call_command("migrate", check_unapplied=True, verbosity=0)
    call_command("inspectdb", include_views=True)
    call_command("test", app, interactive=False, verbosity=0)
