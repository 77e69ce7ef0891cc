"""MediaWiki on SQLite: 30 articles in three categories, a third with an older revision."""

from __future__ import annotations

import random
from html import escape
from time import gmtime, strftime

from lxml.html import HtmlElement
from testbed import corpus, servers
from testbed.corpus import DAY, EPOCH
from testbed.oracle import has_class
from testbed.site import Site, write

APP = "/usr/share/mediawiki"
CATEGORIES = ("Guides", "Reference", "Notes")
SETTINGS = """
$wgArticlePath = '/wiki/$1';
$wgCacheDirectory = __DIR__ . '/cache';
$wgJobRunRate = 0;
$wgPingback = false;
$wgMainCacheType = $wgParserCacheType = CACHE_NONE;
"""
# The other special pages multiply each other's filters without end.
SPECIAL = ("WhatLinksHere", "UserLogin", "CreateAccount")


class MediaWiki(Site):
    name = "mediawiki"
    ports = (18108,)
    packages = ("mediawiki", "libapache2-mod-php", "php-sqlite3", "php-intl")
    start_path = "/wiki/Main_Page"
    robots = (
        "User-agent: *\nDisallow: /*Special:\nDisallow: /*Special%3A\nDisallow: /*feed=\n"
        + "".join(f"Allow: /*title=Special:{name}&returnto\n" for name in SPECIAL[1:])
        + f"Allow: /wiki/Special:{SPECIAL[0]}/\n"
    )
    content = ("//*[@id='firstHeading' or @id='mw-content-text']",)
    volatile = (f"//div[{has_class('printfooter')}]", "//noscript")

    def build(self) -> None:
        database = ("--dbtype=sqlite", f"--dbpath={self.state}/data", f"--confpath={self.state}")
        where = (f"--server={self.origins[0]}", "--scriptpath=/w", "--skins=Vector")
        self._run("install", *database, *where, "--pass=only-for-this-test-bed", "Notes", "Admin")
        settings = self.state / "LocalSettings.php"
        write(settings, settings.read_text() + SETTINGS)

        rng, articles, pages = random.Random(1), corpus.articles(165, 30), []
        titles = [article.slug.capitalize() for article in articles]
        for n, (title, article) in enumerate(zip(titles, articles, strict=True)):
            end = ["== See also ==", _links(rng.sample(titles, 3))]
            end.append(f"[[Category:{CATEGORIES[n // 10]}]]")
            current = article.paragraphs
            versions = [current[:-1], current] if n % 3 == 0 else [current]
            pages.append(_page(title, ["\n\n".join([*v, *end]) for v in versions], n))
            if n % 2 == 0:
                pages.append(_page(f"About {title}", [f"#REDIRECT [[{title}]]"], n))
        home = _links([*titles, *(f"About {title}" for title in titles[::2])])
        write(self.state / "dump.xml", f"<mediawiki>{''.join(pages)}</mediawiki>")
        self._run("importDump", f"--conf={settings}", f"{self.state}/dump.xml")
        self._run("edit", f"--conf={settings}", "Main Page", stdin=home)
        self._run("runJobs", f"--conf={settings}")

    def _run(self, script: str, *args: str, stdin: str = "") -> None:
        env = {"MW_CONFIG_FILE": f"{self.state}/LocalSettings.php"}
        servers.run("php", f"{APP}/maintenance/{script}.php", *args, stdin=stdin, env=env)

    def apache_config(self) -> str:
        return f"""
{servers.php(self)}
SetEnv MW_CONFIG_FILE "{self.state}/LocalSettings.php"
Alias /w/ {APP}/
Alias /wiki {APP}/index.php
"""

    def is_core(self, url: str, page: HtmlElement) -> bool:
        is_article = page.xpath(f"//body[{has_class('ns-0')} and {has_class('action-view')}]")
        return "/wiki/" in url and bool(is_article)


def _links(titles: list[str]) -> str:
    return "\n".join(f"* [[{title}]]" for title in titles)


def _page(title: str, versions: list[str], day: int) -> str:
    revisions = (
        f"<revision><timestamp>{strftime('%FT%TZ', gmtime(EPOCH + day * DAY + n))}</timestamp>"
        f"<contributor><ip>192.0.2.1</ip></contributor><text>{escape(text)}</text></revision>"
        for n, text in enumerate(versions)
    )
    return f"<page><title>{title}</title>{''.join(revisions)}</page>"


SITE = MediaWiki()
