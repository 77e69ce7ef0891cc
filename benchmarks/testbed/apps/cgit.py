"""cgit over one repository: 25 commits, 15 files, two branches, one tag."""

from __future__ import annotations

from lxml.html import HtmlElement
from testbed import corpus, gitrepo, servers
from testbed.site import Site, write


class Cgit(Site):
    name = "cgit"
    ports = (18102,)
    packages = ("cgit", "git")
    # Raw files and patches are not HTML, so they have no identity to score.
    robots = "User-agent: *\nDisallow: /handbook/plain\nDisallow: /handbook/patch\n"
    content = ("//div[@class='content']",)
    volatile = ("//span[starts-with(@class, 'age-')]", "//div[@class='cgit-panel']")

    def build(self) -> None:
        repository = self.state / "handbook.git"
        gitrepo.create(repository, corpus.articles(120, 15), commits=25)
        settings = f"""\
virtual-root=/
css=/static/cgit.css
logo=/static/cgit.png
enable-http-clone=0
enable-index-owner=0
repo.url=handbook
repo.path={repository}
repo.desc=The team handbook
"""
        write(self.state / "cgitrc", settings)

    def apache_config(self) -> str:
        return f"""
{servers.modules("cgi")}
SetEnv CGIT_CONFIG "{self.state}/cgitrc"
Alias /static/ /usr/share/cgit/
ScriptAlias / /usr/lib/cgit/cgit.cgi/
"""

    def is_core(self, url: str, page: HtmlElement) -> bool:
        """Each version of a file, and each commit shown whole rather than for one path."""
        is_file = page.xpath("//table[@class='blob']")
        is_commit = page.xpath("//table[@summary='commit info']")
        return bool(is_file or (is_commit and not page.xpath("//div[@class='path']")))


SITE = Cgit()
