"""A django-machina forum on SQLite, readable by guests: 110 topics, each post with a permalink.

Ten topics are release announcements that differ by a version number and one sentence, and six
questions are also posted in a second forum, where they have other replies or none.
"""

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
from testbed.site import SEED, Site, write

REQUIREMENTS = """
    asgiref==3.14.0 Django==5.2.20 django-haystack==3.4.0 django-js-asset==5.0.0
    django-machina==1.3.1 django-mptt==0.25.0 django-widget-tweaks==1.6.0 markdown2==2.5.6
    packaging==26.4 pillow==13.0.0 sqlparse==0.6.1""".split()

FORUMS = ("Getting started", "Libraries", "Deployment", "Internals")
MEMBERS = "ada alan barbara dennis donald edsger frances grace john ken margaret radia".split()
SHORT_REPLIES = ("Thanks, that worked.", "Same problem here.", "Any news on this?", "+1")

RELEASE = """Version {version} is now available from the download page. This is a maintenance
release, and we recommend that everybody upgrades. As always, make a backup first, and read the
upgrade notes if you have changed any templates.

What is new: {change}.

Please report any problems in the support forums rather than in this topic. Many thanks to all
who tested the release candidates and sent in translations."""


class Machina(Site):
    name = "machina"
    ports = (18205,)
    packages = ("libapache2-mod-wsgi-py3", "python3-venv")
    content = ("//div[@id='main_container']/*[position() > 2]",)  # after breadcrumbs and messages
    volatile = (f"//*[{has_class('topic-count')}][2]",)  # the number of views

    def build(self) -> None:
        venv, project = self.state / "venv", self.state / "project"
        servers.run("/usr/bin/python3", "-m", "venv", venv)
        servers.run(venv / "bin/pip", "install", "--no-compile", "--no-deps", *REQUIREMENTS)
        shutil.copytree(Path(__file__).with_name("machina"), project)
        write(self.state / "secret", secrets.token_hex(32))
        servers.run(venv / "bin/python", project / "seed.py", stdin=json.dumps(_topics()))

    def apache_config(self) -> str:
        return f"""
{servers.modules("wsgi")}
WSGISocketPrefix "{self.run_dir}/wsgi"
WSGIRestrictEmbedded On
WSGIDaemonProcess app processes=4 threads=1 python-home="{self.state}/venv" \\
    python-path="{self.state}/project" lang=C.UTF-8
WSGIScriptAlias / "{self.state}/project/wsgi.py" process-group=app application-group=%{{GLOBAL}}
Alias /static "{self.docroot}/static"
"""

    def is_core(self, url: str, page: HtmlElement) -> bool:
        """Any page of a topic."""
        return bool(page.xpath(f"//div[{has_class('topic-actions-block')}]")) and "/topic/" in url


def _topics() -> list[dict[str, object]]:
    rng = random.Random(8 + SEED)
    remarks = [text for article in corpus.articles(0, 130, SEED) for text in article.paragraphs]
    rng.shuffle(remarks)
    topics: list[dict[str, object]] = []

    def add(forum: str, subject: str, author: str, text: str, replies: int) -> None:
        posts = [(author, text)] + [
            (rng.choice(MEMBERS), rng.choice(SHORT_REPLIES) if short else remarks.pop())
            for short in [rng.random() < 0.2 for _ in range(replies)]
        ]
        date = EPOCH + len(topics) * 3 * DAY
        topics.append({"forum": forum, "subject": subject, "date": date, "posts": posts})

    for number, article in enumerate(corpus.articles(130, 94, SEED)):
        forum, other = rng.sample(FORUMS, 2)
        question = article.title, rng.choice(MEMBERS), "\n\n".join(article.paragraphs[:3])
        replies = rng.choice((15, 17, 22, 31)) if number % 15 == 7 else rng.randint(0, 6)
        add(forum, *question, replies)
        if number % 16 == 3:
            add(other, *question, rng.randint(0, 1))
        if number % 10 == 0:
            version = f"2.4.{number // 10}"
            text = RELEASE.format(version=version, change=remarks.pop().split(". ")[0].rstrip("."))
            add("Announcements", f"Version {version} released", MEMBERS[0], text, 0)
    return topics


SITE = Machina()
