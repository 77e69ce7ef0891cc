"""A django-oscar shop on SQLite and Whoosh: 120 products with categories, variants and reviews."""

from __future__ import annotations

import json
import random
import secrets
import shutil
from pathlib import Path

from lxml.html import HtmlElement
from testbed import corpus, servers
from testbed.corpus import DAY, EPOCH
from testbed.oracle import has_class
from testbed.site import Site, write

REQUIREMENTS = """
    asgiref==3.14.0 babel==2.19.0 Django==5.2.20 django-extra-views==0.16.0 django-haystack==3.4.0
    django-oscar==4.2.1 django-phonenumber-field==8.5.0 django-tables2==2.7.0
    django-treebeard==7.0.3 django-widget-tweaks==1.6.0 packaging==26.4 phonenumbers==9.0.46
    pillow==13.0.0 purl==1.6 six==1.17.0 sorl-thumbnail==12.11.0 sqlparse==0.6.1
    Whoosh==2.7.4""".split()

CATEGORIES = (
    "Programming > Language",
    "Programming > Libraries",
    "Systems > Networks",
    "Systems > Tools",
)
CUSTOMERS = ("Ada", "Alan", "Barbara", "Dennis", "Edsger", "Grace", "Ken", "Radia")


class Oscar(Site):
    name = "oscar"
    ports = (18109,)
    packages = ("libapache2-mod-wsgi-py3", "python3-venv")
    # A chosen rating is offered again, which lengthens the URL without end.
    robots = "User-agent: *\nDisallow: /*=rating*=rating\n"
    content = (f"//div[{has_class('page')}]/div[@class='page_inner']",)
    volatile = (
        "//nav[@aria-label='breadcrumb']",
        "//aside",
        "//div[@id='messages']",
        "//form[@class='form-inline']",
    )

    def build(self) -> None:
        venv, project = self.state / "venv", self.state / "project"
        servers.run("/usr/bin/python3", "-m", "venv", venv)
        servers.run(venv / "bin/pip", "install", "--no-compile", "--no-deps", *REQUIREMENTS)
        shutil.copytree(Path(__file__).with_name("oscar"), project)
        write(self.state / "secret", secrets.token_hex(32))
        servers.run(venv / "bin/python", project / "seed.py", stdin=json.dumps(_products()))

    def apache_config(self) -> str:
        return f"""
{servers.modules("wsgi")}
WSGISocketPrefix "{self.run_dir}/wsgi"
WSGIRestrictEmbedded On
WSGIDaemonProcess app processes=4 threads=1 python-home="{self.state}/venv" \\
    python-path="{self.state}/project" lang=C.UTF-8
WSGIScriptAlias / "{self.state}/project/wsgi.py" process-group=app application-group=%{{GLOBAL}}
Alias /static "{self.docroot}/static"
Alias /media "{self.docroot}/media"
"""

    def is_core(self, url: str, page: HtmlElement) -> bool:
        """The page of a product or of a variant."""
        return bool(page.xpath("//article[@class='product_page']//div[@id='reviews']"))


def _products() -> list[dict[str, object]]:
    rng = random.Random(9)
    remarks = [text for article in corpus.articles(0, 100) for text in article.paragraphs]
    rng.shuffle(remarks)

    def review(name: str) -> dict[str, object]:
        body = remarks.pop()
        title = " ".join(body.split()[:5])
        return {"name": name, "title": title, "body": body, "score": rng.choice((3, 4, 4, 5))}

    return [
        {
            "title": article.title,
            "upc": str(9_780_000_000_000 + rng.randrange(10**9)),
            "type": "Video" if number % 3 == 0 else "Book",
            "description": "</p><p>".join(article.paragraphs[:3]),
            "date": EPOCH + number * 2 * DAY,
            "price": rng.randint(8, 70),
            "categories": rng.sample(CATEGORIES, rng.choice((1, 1, 2))),
            "variants": ("paperback", "hardback") if number % 6 == 1 else (),
            "reviews": [review(name) for name in rng.sample(CUSTOMERS, rng.choice((0, 1, 2, 5)))],
        }
        for number, article in enumerate(corpus.articles(100, 120))
    ]


SITE = Oscar()
