"""Creates the shop's database; reads the products as JSON on stdin."""

import json
import shutil
import sys
from datetime import UTC, datetime
from unittest.mock import patch

import wsgi  # noqa: F401  (sets Django up)
from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.apps.catalogue.models import Product, ProductClass
from oscar.apps.catalogue.reviews.models import ProductReview
from oscar.apps.partner.models import Partner


def at(timestamp):
    return patch("django.utils.timezone.now", lambda: datetime.fromtimestamp(timestamp, UTC))


def stock(product, price):
    partner = Partner.objects.get_or_create(name="Warehouse")[0]
    product.stockrecords.create(
        partner=partner, partner_sku=product.upc, price=price, num_in_stock=20
    )


def add(seed):
    with at(seed["date"]):
        product = Product.objects.create(
            structure=Product.PARENT if seed["variants"] else Product.STANDALONE,
            product_class=ProductClass.objects.get_or_create(name=seed["type"])[0],
            title=seed["title"],
            upc=seed["upc"],
            description=seed["description"],
        )
        product.categories.add(*map(create_from_breadcrumbs, seed["categories"]))
        for number, variant in enumerate(seed["variants"], 1):
            child = Product.objects.create(
                structure=Product.CHILD,
                parent=product,
                title=f"{product.title} ({variant})",
                upc=f"{product.upc}-{number}",
            )
            stock(child, seed["price"] + 5 * number)
        if not seed["variants"]:
            stock(product, seed["price"])
    for hour, review in enumerate(seed["reviews"], 1):
        with at(seed["date"] + hour * 3600):
            product.reviews.create(status=ProductReview.APPROVED, **review)


call_command("migrate")
call_command("collectstatic", interactive=False)
settings.MEDIA_ROOT.mkdir()
shutil.copy(settings.STATIC_ROOT / "oscar/img/image_not_found.jpg", settings.MEDIA_ROOT)
with transaction.atomic():
    for seed in json.load(sys.stdin):
        add(seed)
call_command("rebuild_index", interactive=False)
