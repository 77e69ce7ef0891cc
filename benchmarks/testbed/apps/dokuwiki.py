"""DokuWiki, readable by anyone: 120 articles in six namespaces, a third with an older revision."""

from __future__ import annotations

import gzip
import random
from urllib.parse import parse_qs, urlsplit

from lxml.html import HtmlElement
from testbed import corpus, servers
from testbed.corpus import DAY, EPOCH
from testbed.oracle import has_class
from testbed.site import Site, write

APP = "/usr/share/dokuwiki"
NAMESPACES = ("guide", "guide:advanced", "reference", "reference:api", "notes", "howto")
DATA_FOLDERS = "pages attic meta media media_attic media_meta cache index locks tmp log".split()

SETTINGS = """<?php
$conf['title'] = 'Field Notes';
$conf['savedir'] = dirname(__DIR__) . '/data';
$conf['useacl'] = 1;
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
$conf['disableactions'] = 'register,resendpwd';
"""


class DokuWiki(Site):
    name = "dokuwiki"
    ports = (18101,)
    packages = ("dokuwiki", "libapache2-mod-php", "php-mbstring")
    # The media manager repeats its tabs and namespace tree under every page id.
    robots = "User-agent: *\nDisallow: /*tab_files=\nDisallow: /*tab_details=\n"
    content = (f"//div[{has_class('page')}]",)

    def build(self) -> None:
        conf, data = self.state / "conf", self.state / "data"
        write(conf / "prepend.php", "<?php define('DOKU_CONF', __DIR__ . '/');\n")
        write(conf / "local.php", SETTINGS)
        write(conf / "acl.auth.php", "*\t@ALL\t1\n")
        write(conf / "users.auth.php", "")
        for folder in DATA_FOLDERS:
            (data / folder).mkdir(parents=True)

        rng = random.Random(1)
        articles = corpus.articles(0, 120)
        pages = {f"{NAMESPACES[i % 6]}:{a.slug}": a for i, a in enumerate(articles)}
        for number, (page_id, article) in enumerate(pages.items()):
            links = _links(rng.sample(list(pages), 3))
            current = article.paragraphs
            versions = [current[:-1], current] if number % 3 == 0 else [current]
            texts = ["\n\n".join([*version, "===== See also =====", links]) for version in versions]
            self._save(page_id, article.title, texts, EPOCH + number * DAY)
        for number, namespace in enumerate(NAMESPACES, 1):
            members = [page_id for page_id in pages if page_id.rpartition(":")[0] == namespace]
            self._save(f"{namespace}:start", namespace, [_links(members)], EPOCH - number * DAY)
        home = _links([f"{namespace}:start" for namespace in NAMESPACES])
        self._save("start", "Field Notes", [home], EPOCH - 9 * DAY)

        changes = [line for path in data.rglob("*.changes") for line in path.open()]
        write(data / "meta/_dokuwiki.changes", "".join(sorted(changes)))
        servers.run("php", f"-dauto_prepend_file={conf}/prepend.php", f"{APP}/bin/indexer.php")

    def _save(self, page_id: str, title: str, versions: list[str], created: int) -> None:
        data, path, changes = self.state / "data", page_id.replace(":", "/"), ""
        for number, body in enumerate(versions):
            when, text = created + number * 3600, f"====== {title} ======\n\n{body}\n"
            write(data / f"pages/{path}.txt", text, when)
            attic = data / f"attic/{path}.{when}.txt.gz"
            attic.parent.mkdir(parents=True, exist_ok=True)
            attic.write_bytes(gzip.compress(text.encode()))
            kind, summary = ("E", "expanded") if number else ("C", "created")
            changes += f"{when}\t192.0.2.1\t{kind}\t{page_id}\teditor\t{summary}\t\t\n"
        write(data / f"meta/{path}.changes", changes)

    def apache_config(self) -> str:
        # The task runner would trim the change log according to today's date.
        return f"""
{servers.php(self)}
DocumentRoot {APP}
php_admin_value auto_prepend_file "{self.state}/conf/prepend.php"
Redirect 204 /lib/exe/taskrunner.php
"""

    def is_core(self, url: str, page: HtmlElement) -> bool:
        is_current = set(parse_qs(urlsplit(url).query)) <= {"id"}
        shown = f"//div[{has_class('mode_show')} and not({has_class('notFound')})]"
        return is_current and bool(page.xpath(shown))


def _links(page_ids: list[str]) -> str:
    return "\n".join(f"  * [[:{page_id}]]" for page_id in page_ids)


SITE = DokuWiki()
