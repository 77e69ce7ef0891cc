"""Which links a logged-in crawl takes to act."""

import pytest
from scrapy.http import HtmlResponse

from crawler.engine.causes import Cause
from crawler.engine.frontier.frontier import Frontier
from crawler.engine.frontier.pace import Pace
from crawler.engine.frontier.queue import Queue
from crawler.engine.frontier.scope import Scope
from crawler.engine.frontier.site import Site
from crawler.engine.frontier.verbs import address_commands, text_commands
from crawler.engine.policy import Policy
from crawler.engine.url import Entry, Kind, Links, State
from crawler.responses.page import Reading, read_page
from crawler.responses.responses import received
from crawler.store import responses

ORIGIN, KEY, OTHER_KEY = "http://a.test", "9f3c01ab77e2", "07d1c4be55a9"


class Crawl:
    def __init__(self, include=(), is_logged_in=True):
        scope = Scope(frozenset(["a.test"]), include=include, is_logged_in=lambda _: is_logged_in)
        self.frontier = Frontier(scope, Policy(), lambda entry: Links())
        queue = Queue(lambda entry: 0, lambda entry: 0)
        self.site = Site("a.test", Pace(), queue, {}, lambda url: False, set(), {}, False)
        self.frontier.take_up(self.site, ())

    def left(self, markup, path="/"):
        """Take in a page, and return the paths that are now left, with their signs."""
        response = received(HtmlResponse(url := ORIGIN + path, body=markup.encode()))
        links = read_page(response, url, how=Reading(is_logged_in=True)).links
        stored = responses.unpacked(responses._packed(links))
        self.frontier.add_links(Entry(url, "a.test"), stored, late=False)
        return {e.url.removeprefix(ORIGIN): e.cause for e in self.site.entries.values() if e.acts}


def links(*hrefs):
    return "".join(f'<a href="{href}">More</a>' for href in hrefs)


def test_texts():
    commands = """Delete|✕ remove|Log out|Sign Out ada|Delete this comment|Delete note 12
    |Delete user bob|Delete “My first post”|Remove from cart|Mark all as read|Add to basket|Publish
    |Close issue|Cancel my order|Move to trash|Beitrag löschen|Supprimer ce message|Kirjaudu ulos
    |Delete widget|Удалить|删除此评论|削除する"""
    titles = """How to delete a branch|Delete a branch|Remove duplicates|Deleted scenes|Archive
    |Remove stains from wool|Cancel culture|Watch this video|Lock picking|Paint remover|Del Rio|Edit
    |Why I deleted my account|Supprimer une branche|如何删除分支|如何删除|Blog outline|Close|"""
    assert [text for text in commands.split("|") if not text_commands(text, "/x/7")] == []
    assert [text for text in titles.split("|") if text_commands(text, "/x/7")] == []
    assert not text_commands("Delete account", "/help/delete-account")
    assert not text_commands("DELETE", "/docs/sql/delete")
    assert text_commands("Delete", "/docs/minutes/delete")
    assert not text_commands("remove()", "/api/remove.html")


def test_addresses():
    commands = """/logout /user/sign_out /auth/logout.php /posts/7/delete /delete/7 /account/delete
    /deletePost.do?p=1 /delete_widget/7 /issues/7/close /lock/7 /docs/7/delete /?delete=7 /?logout
    /w?title=A&action=rollback /doku.php?do=logout /p/7?_method=DELETE /?r=post/delete&id=1
    /wiki/Special:UserLogout /w?title=Special:UserLogout /shop?add-to-cart=7 /u.php?mode=del_post"""
    pages = """/blog/how-to-delete-a-branch /2020/05/remove-duplicates /wiki/Remove_duplicates
    /docs/sql/delete /api/remove.html /wiki/Delete /tags/delete /search?q=delete /archive /publish
    /archive/7 /2020/archive /watch?v=7 /?action=view_archive /?action=history /login?next=/logout
    /deleted/7 /catalog-outlet /img/delete.png"""
    assert [path for path in commands.split() if not address_commands(ORIGIN + path)] == []
    assert [path for path in pages.split() if address_commands(ORIGIN + path)] == []


@pytest.mark.parametrize(
    ("anchor", "sign"),
    [
        ("data-turbo-method=PATCH data-confirm=Sure>Go", Cause.OTHER_METHOD),
        ("hx-delete=/x>Go", Cause.OTHER_METHOD),
        ("onclick='event.preventDefault(); out.submit()'>Go", Cause.OTHER_METHOD),
        ("onClick='return window.confirm (1)'>Go", Cause.CONFIRMATION),
        ("data-turbo-confirm=Sure>Go", Cause.CONFIRMATION),
        ("class='btn js-confirm'>Go", Cause.CONFIRMATION),
        ("><b>Delete</b>", Cause.ACTING_TEXT),
        ("title=Delete>×", Cause.ACTING_TEXT),
        ("><img alt=Remove>", Cause.ACTING_TEXT),
        ("><i class='fa fa-trash'></i>", Cause.ACTING_TEXT),
        ("data-method=get data-confirm=false class=confirmed rel=nofollow>Go", None),
        ("class=delete title=Delete>How to delete a branch", None),
    ],
)
def test_markup(anchor, sign):
    assert Crawl().left(f"<a href='/x#top' {anchor}</a>").get("/x") is sign


def test_a_crawl_without_a_login_follows_them():
    assert not Crawl(is_logged_in=False).left("<a href=/7/delete data-confirm>Delete</a>")


def test_a_page_is_fetched_although_a_script_deletes_it_at_its_own_address():
    delete, show = "<a href=/7 data-method=delete>Go</a>", links("/7")
    assert Crawl().left(delete + show) == Crawl().left(delete + links(f"{ORIGIN}/7")) == {}
    crawl = Crawl()
    assert crawl.left(f"{delete}<a href=/7><img></a>") == {"/7": Cause.OTHER_METHOD}
    assert crawl.left(show, "/list") == crawl.left(delete, "/other") == {}


def test_no_other_link_overrides_a_confirmation_or_an_address():
    crawl, left = Crawl(), {"/x": Cause.CONFIRMATION, "/7/delete": Cause.ACTING_ADDRESS}
    crawl.left(links("/x") + "<a href=/7/delete>Delete</a>")
    assert crawl.left("<a href=/x data-confirm>Go</a>" + links("/7/delete"), "/a") == left
    assert crawl.left(links("/x", "/7/delete"), "/b") == left


def test_a_sitemap_shows_that_an_address_is_a_page():
    crawl, sitemap = Crawl(), Entry(f"{ORIGIN}/sitemap.xml", "a.test", Kind.SITEMAP)
    assert crawl.left(links("/sql/delete"))
    for path in ("/sql/delete", "/sql/remove"):
        assert crawl.frontier.add(ORIGIN + path, "a.test", sitemap).state is State.WAITING


def test_a_token_has_one_value_and_an_identifier_several():
    crawl, first = Crawl(), [f"/x/1?k={KEY}", f"/diff/1?to={KEY}", "/y?_wpnonce=abcdef"]
    pages = [f"/doc?d={KEY}", f"/p/1?uuid={KEY}", f"/commit/{KEY}", "/a"]
    assert crawl.left(links(*first, *pages)) == dict.fromkeys(first, Cause.SESSION_TOKEN)
    left = crawl.left(links(f"/x/2?k={KEY}", f"/diff/2?to={OTHER_KEY}"), "/a")
    assert left.keys() == {first[0], first[2], f"/x/2?k={KEY}"}


def test_a_token_that_all_links_carry_is_the_session_itself():
    crawl = Crawl()
    assert not crawl.left(links(*(f"/p/{n}?token={KEY}" for n in range(5))))
    assert not crawl.left(links("/", f"/p/9?token={KEY}"), f"/p/1?token={KEY}")


@pytest.mark.parametrize(
    ("include", "followed"),
    [
        (("/p/**",), []),
        (("/p/**", f"{ORIGIN}/p/**", "/**/7*"), []),
        (("/p/7",), []),
        (("/**", "/p/**"), ["/p/7/delete", "/p/7?do=lock"]),
        (("/p/**/delete", "/p/7"), ["/p/7/delete"]),
        (("/p/**?*do=lock*",), ["/p/7?do=lock"]),
    ],
)
def test_only_an_include_that_singles_a_link_out_has_it_followed(include, followed):
    crawl = Crawl(include)
    crawl.left(links("/p/7/delete", "/p/7?do=lock"))
    waiting = [url for url, entry in crawl.site.entries.items() if entry.state is State.WAITING]
    assert waiting == [ORIGIN + path for path in followed]
