"""gitweb over one repository: 12 commits, 9 files, two branches, one tag."""

from __future__ import annotations

from lxml.html import HtmlElement
from testbed import corpus, gitrepo, servers
from testbed.site import Site, write

NOT_HTML = ("blob_plain", "blobdiff_plain", "commitdiff_plain", "patch", "snapshot", "rss", "atom")


class Gitweb(Site):
    name = "gitweb"
    ports = (18106,)
    packages = ("gitweb",)
    robots = "User-agent: *\n" + "".join(f"Disallow: /*a={action}\n" for action in NOT_HTML)
    content = ("//body",)
    volatile = (
        "//div[@class='page_header' or @class='page_nav' or @class='page_footer']",
        "//div[@class='header' or @class='title' or @class='page_path']",
        "//form",
        "//title",  # an HTML parser finds it in the body
        "//i[contains(., ' ago')]",
    )

    def build(self) -> None:
        gitrepo.create(self.state / "git/manual.git", corpus.articles(140, 9), commits=12)
        write(self.state / "gitweb.conf", f'$projectroot = "{self.state}/git";\n')

    def apache_config(self) -> str:
        return f"""
{servers.modules("cgi")}
SetEnv GITWEB_CONFIG "{self.state}/gitweb.conf"
Alias /static/ /usr/share/gitweb/static/
ScriptAlias / /usr/share/gitweb/gitweb.cgi/
"""

    def is_core(self, url: str, page: HtmlElement) -> bool:
        """Each commit, and each version of a file."""
        return ";a=commit;" in url or ";a=blob;" in url


SITE = Gitweb()
