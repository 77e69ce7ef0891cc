"""Trac on SQLite: 60 tickets with comments, and the reports and guide that it installs."""

from __future__ import annotations

import json
import random
import shutil
from pathlib import Path

from lxml.html import HtmlElement
from testbed import corpus, servers
from testbed.corpus import DAY, EPOCH
from testbed.oracle import has_class
from testbed.site import Site

REQUIREMENTS = "Jinja2==3.1.6 MarkupSafe==3.0.4 setuptools==65.5.0 Trac==1.6".split()

PEOPLE = ("ada", "alan", "grace")
FIELDS = {
    "type": ("defect", "enhancement"),
    "priority": ("major", "minor"),
    "component": ("component1", "component2"),
    "milestone": ("milestone1", "milestone2"),
    "reporter": PEOPLE,
}


class Trac(Site):
    name = "trac"
    ports = (18110,)
    packages = ("libapache2-mod-wsgi-py3", "python3-venv")
    # The timeline's link "Previous Period" goes back without end.
    robots = "User-agent: *\nDisallow: /timeline?*daysback=*from=\n"
    content = ("//div[@id='wikipage']", "//div[@id='content']")
    volatile = (
        "//a[@class='timeline']",  # "3 years ago"
        "//p[@class='hint']/strong",  # the current time
        "//form[@id='query' or @id='prefs' or @id='trac-report-prefs']",
    )
    unordered = f"//table[{has_class('listing')}]/tbody/tr | //div[@class='reports']/div"

    def build(self) -> None:
        venv, project, env = self.state / "venv", self.state / "project", self.state / "env"
        servers.run("/usr/bin/python3", "-m", "venv", venv)
        servers.run(venv / "bin/pip", "install", "--no-compile", "--no-deps", *REQUIREMENTS)
        shutil.copytree(Path(__file__).with_name("trac"), project)
        servers.run(venv / "bin/trac-admin", env, "initenv", "Notes", "sqlite:db/trac.db")
        servers.run(venv / "bin/python", project / "seed.py", env, stdin=json.dumps(_tickets()))

    def apache_config(self) -> str:
        return f"""
{servers.modules("wsgi")}
WSGISocketPrefix "{self.run_dir}/wsgi"
WSGIRestrictEmbedded On
WSGIDaemonProcess app processes=4 threads=1 python-home="{self.state}/venv" lang=C.UTF-8
WSGIScriptAlias / "{self.state}/project/wsgi.py" process-group=app application-group=%{{GLOBAL}}
"""

    def is_core(self, url: str, page: HtmlElement) -> bool:
        """A ticket, or the current text of a wiki page."""
        is_wiki = page.xpath("//div[@id='wikipage']") and not page.xpath("//table[@id='info']")
        return bool(is_wiki or page.xpath("//div[@id='ticketbox']"))


def _tickets() -> list[dict[str, object]]:
    rng = random.Random(10)
    remarks = [text for article in corpus.articles(0, 60) for text in article.paragraphs]
    rng.shuffle(remarks)
    tickets: list[dict[str, object]] = []
    for number, article in enumerate(corpus.articles(60, 60)):
        fields = {name: rng.choice(values) for name, values in FIELDS.items()}
        fields |= {"summary": article.title, "status": "new"}
        fields["description"] = "\n\n".join(article.paragraphs[:2])
        comments = [(rng.choice(PEOPLE), remarks.pop(), {}) for _ in range(rng.randint(0, 4))]
        if number % 3 == 1:
            closed = {"status": "closed", "resolution": "fixed"}
            comments.append((rng.choice(PEOPLE), f"Fixed. See also #{number}.", closed))
        tickets.append({"fields": fields, "date": EPOCH + number * 2 * DAY, "comments": comments})
    return tickets


SITE = Trac()
