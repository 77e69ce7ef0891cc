"""Mercurial's web interface over one repository: 16 commits and 12 files."""

from __future__ import annotations

from lxml.html import HtmlElement
from testbed import corpus, gitrepo, servers
from testbed.site import HOST, Site

BACKEND = 18117


class Hgweb(Site):
    name = "hgweb"
    ports = (18107,)
    packages = ("mercurial", "git")
    # The link "more" doubles revcount without end.
    robots = "User-agent: *\nDisallow: /raw-\nDisallow: /atom-\nDisallow: /*revcount=\n"
    content = ("//div[@class='main']",)
    volatile = ("//form",)

    def build(self) -> None:
        gitrepo.create(self.state / "notes.git", corpus.articles(150, 12), commits=16)
        convert = ("--config", "extensions.convert=", "convert")
        servers.run("hg", *convert, self.state / "notes.git", self.state / "notes")

    def start_backends(self) -> None:
        serve = ("hg", "serve", "--daemon", "--repository", self.state / "notes", "--name", "notes")
        where = ("--address", HOST, "--port", str(BACKEND), "--pid-file", self.run_dir / "hg.pid")
        servers.run("runuser", "-u", servers.SERVICE_USER, "--", *serve, *where)

    def apache_config(self) -> str:
        return f"""
{servers.modules("proxy", "proxy_http")}
ProxyPass /robots.txt !
ProxyPass / http://{HOST}:{BACKEND}/
"""

    def is_core(self, url: str, page: HtmlElement) -> bool:
        """Each commit."""
        return "/rev/" in url


SITE = Hgweb()
