"""WordPress on a private MariaDB socket: 80 posts with threaded comments, tags and archives."""

from __future__ import annotations

import json
import random
import shutil
import subprocess
import time
from pathlib import Path

from lxml.html import HtmlElement
from testbed import corpus, servers
from testbed.corpus import DAY, EPOCH
from testbed.oracle import has_class
from testbed.site import SEED, Site, write

CATEGORIES = ("Tutorials", "Reference", "Opinion", "Releases", "Tools", "Internals")
TAGS = """async caching cli debugging encoding files imports logging memory networking packaging
    parsing performance security strings testing threads types unix windows""".split()
READERS = ("Ada", "Alan", "Barbara", "Dennis", "Edsger", "Grace", "Ken", "Radia")

CONFIG = """<?php
define('DB_NAME', 'wordpress');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:{socket}');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '{origin}');
define('WP_SITEURL', '{origin}');
define('WP_DEFAULT_THEME', 'twentytwentyone');
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""

OFFLINE_PLUGIN = """<?php
add_filter('pre_http_request', fn() => new WP_Error('offline', 'Outbound requests are off.'));
add_filter('pre_wp_mail', '__return_false');
"""


class WordPress(Site):
    name = "wordpress"
    ports = (18105,)
    packages = (
        "wordpress",
        "wordpress-theme-twentytwentyone",
        "libapache2-mod-php",
        "mariadb-server",
    )
    robots = "User-agent: *\nDisallow: /wp-admin/\n"
    content = ("//main[@id='main']",)
    volatile = ("//div[@id='respond']",)
    batches = 1

    @property
    def socket(self) -> Path:
        return self.run_dir / "mariadb.sock"

    def build(self) -> None:
        skip = shutil.ignore_patterns(".htaccess", "akismet")
        shutil.copytree("/usr/share/wordpress", self.docroot, ignore=skip, dirs_exist_ok=True)
        config = CONFIG.format(socket=self.socket, origin=self.origins[0])
        write(self.docroot / "wp-config.php", config)
        write(self.docroot / "wp-content/mu-plugins/offline.php", OFFLINE_PLUGIN)

        servers.hand_over(self)
        servers.run("mariadb-install-db", *self._database_options(), "--skip-test-db")
        self.start_backends()
        client = ("mariadb", "--no-defaults", f"--socket={self.socket}")
        servers.run(*client, stdin="CREATE DATABASE wordpress;")
        seed = Path(__file__).with_name("wordpress_seed.php")
        servers.run(
            "php",
            seed,
            self.docroot,
            stdin=json.dumps([post for n in range(self.batches) for post in _posts(SEED + n)]),
        )

    def _database_options(self) -> list[str]:
        return [
            "--no-defaults",
            f"--user={servers.SERVICE_USER}",
            f"--datadir={self.state}/db",
            "--innodb-log-file-size=8M",
        ]

    def start_backends(self) -> None:
        command = [
            "/usr/sbin/mariadbd",
            *self._database_options(),
            "--skip-networking",
            "--skip-grant-tables",
            f"--socket={self.socket}",
            f"--pid-file={self.run_dir}/mariadb.pid",
            f"--log-error={self.run_dir}/mariadb.log",
        ]
        quiet = subprocess.DEVNULL
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        servers.wait_until((self.run_dir / "mariadb.pid").exists, f"MariaDB (see {self.run_dir})")

    def apache_config(self) -> str:
        return f"{servers.php(self)}\nFallbackResource /index.php\n"

    def is_core(self, url: str, page: HtmlElement) -> bool:
        return bool(page.xpath(f"//body[{has_class('single-post')}]"))


class LargeWordPress(WordPress):
    name = "wordpress_large"
    ports = (18115,)
    batches = 10


def _posts(batch: int) -> list[dict[str, object]]:
    rng = random.Random(4 + batch)
    remarks = [text for article in corpus.articles(0, 120, batch) for text in article.paragraphs]
    rng.shuffle(remarks)
    posts: list[dict[str, object]] = []
    for number, article in enumerate(corpus.articles(135, 80, batch)):
        published = EPOCH + number * 8 * DAY + batch * DAY // 2
        comments = [
            {
                "author": rng.choice(READERS),
                "text": remarks.pop().split(". ")[0],
                "date": _date(published + hour * 3600),
                "is_reply": rng.random() < 0.3,
            }
            for hour in range(1, rng.randint(2, 20))
        ]
        posts.append(
            {
                "slug": article.slug,
                "title": article.title,
                "paragraphs": article.paragraphs,
                "date": _date(published),
                "category": rng.choice(CATEGORIES),
                "tags": rng.sample(TAGS, 3),
                "cites": rng.sample(range(number), min(number, 2)),
                "comments": comments,
            }
        )
    return posts


def _date(timestamp: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(timestamp))


SITE, LARGE = WordPress(), LargeWordPress()
