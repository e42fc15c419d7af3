from django.contrib import admin

from .models import Author, Book

admin.site.register(Author, search_fields=["name", "email"], list_filter=["age"], date_hierarchy="joined")
admin.site.register(Book)
