"""Static files under Apache: the PostgreSQL manual four times, and directory listings.

/docs/15/            the manual
/docs/current/       an exact copy under another prefix
second port          an exact copy of /docs/15/ on another origin
/docs/devel/         a false mirror: every fifth page has one more paragraph
/pub/                mod_autoindex listings with their sort links
"""

from __future__ import annotations

import html
import os
from itertools import cycle
from pathlib import Path

from lxml.html import HtmlElement
from testbed import corpus, servers
from testbed.corpus import DAY, EPOCH, Article
from testbed.site import Site, write

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
FOOTER = '<div class="navfooter">'


class Docs(Site):
    name = "docs"
    ports = (18103, 18104)
    packages = ("postgresql-doc-15",)
    content = ("//body",)
    volatile = ("//div[@class='navheader' or @class='navfooter']",)
    unordered = "//table[@id='indexlist']/tr"

    def build(self) -> None:
        for link in ("www/docs/15", "www/docs/current", "mirror/docs/15"):
            (self.state / link).parent.mkdir(parents=True, exist_ok=True)
            (self.state / link).symlink_to(MANUAL)

        additions = (text for article in corpus.articles(0, 60) for text in article.paragraphs)
        for number, path in enumerate(sorted(MANUAL.glob("*.html"))):
            page = path.read_text(encoding="utf-8")
            if number % 5 == 0:
                page = page.replace(FOOTER, f"<p>{html.escape(next(additions))}</p>{FOOTER}")
            write(self.docroot / "docs/devel" / path.name, page)

        folders = [
            f"pub/{year}/q{quarter}" for year in range(2016, 2020) for quarter in range(1, 5)
        ]
        notes = zip(corpus.articles(170, 80), cycle(folders))
        for number, (article, folder) in enumerate(notes):
            path = self.docroot / folder / f"{article.slug}.html"
            write(path, _note(article), EPOCH - number * 7 % 80 * DAY)
        for directory, _, _ in os.walk(self.docroot / "pub"):
            os.utime(directory, (EPOCH, EPOCH))

        targets = ["/index.html", "/docs/15/", "/docs/current/", "/docs/devel/", "/pub"]
        targets.append(f"{self.origins[1]}/docs/15/")
        links = "".join(f'<li><a href="{target}">{target}</a></li>' for target in targets)
        write(self.docroot / "index.html", _page("Documentation", f"<ul>{links}</ul>"))

    def apache_config(self) -> str:
        return f"""
{servers.modules("autoindex")}
AddDefaultCharset UTF-8
Options Indexes FollowSymLinks
IndexOptions FancyIndexing HTMLTable NameWidth=* Charset=UTF-8
IndexStyleSheet /docs/15/stylesheet.css
<VirtualHost *:{self.ports[1]}>
    DocumentRoot "{self.state}/mirror"
</VirtualHost>
"""

    def is_core(self, url: str, page: HtmlElement) -> bool:
        return not page.xpath("//table[@id='indexlist']")


def _note(article: Article) -> str:
    body = "".join(f"<p>{html.escape(text)}</p>\n" for text in article.paragraphs)
    return _page(article.title, f'{body}<a href="./">More notes</a>')


def _page(title: str, body: str) -> str:
    return f"<!DOCTYPE html>\n<title>{title}</title>\n<body><h1>{title}</h1>\n{body}</body>\n"


SITE = Docs()
