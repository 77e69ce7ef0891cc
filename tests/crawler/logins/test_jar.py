"""Where a cookie goes, by RFC 6265."""

import pytest
from scrapy import Request
from scrapy.http import Response

from crawler.logins.jar import Jar

SITE, SUB, PLAIN = "https://a.test/d/p", "https://up.a.test/d/p", "http://a.test/d/p"


def sent(url, *answers, allows_http=False):
    jar = Jar(lambda url: allows_http)
    for source, line in answers:
        jar.update(
            jar.make_cookies(Response(source, headers={"Set-Cookie": line}), Request(source))
        )
    jar.add_cookie_header(request := Request(url))
    return (request.headers.get("Cookie") or b"").decode()


@pytest.mark.parametrize(
    ("source", "line", "reaches", "misses"),
    [
        (SITE, "s=1", [SITE, "https://a.test:8443/d"], [SUB, PLAIN, "https://a.test/dx"]),
        (PLAIN, "s=1; Path=/", [SITE, PLAIN, "http://a.test"], ["http://www.a.test/"]),
        (SITE, "s=1; Path=nonsense; Domain=; Max-Age=x; Version=2", [SITE], [SUB]),
        (SITE, "s=1; Path=/x; path=/d/", [SITE], ["https://a.test/d", "https://a.test/x"]),
        (SUB, "s=1; DOMAIN=.A.test", [SITE, SUB], ["https://ba.test/d/p"]),
        (SITE, "s=1; Domain=up.a.test", [], [SITE, SUB]),
        (SITE, "s=1; Domain=test", [], [SITE, "https://b.test/d/p"]),
        ("https://a.github.io/", "s=1; Domain=github.io", [], ["https://b.github.io/"]),
        ("https://a.co.uk/", "s=1; Domain=co.uk", [], ["https://a.co.uk/", "https://b.co.uk/"]),
        (
            "https://github.io/",
            "s=1; Domain=github.io",
            ["https://github.io/"],
            ["https://b.github.io/"],
        ),
        ("http://127.0.0.1/", "s=1; Domain=0.0.1", [], ["http://127.0.0.1/"]),
        ("http://127.0.0.1/", "s=1; Domain=127.0.0.1", ["http://127.0.0.1/"], []),
        ("http://[::1]:81/", "s=1", ["http://[::1]:81/"], []),
        (
            "http://localhost/",
            "s=1; Domain=localhost",
            ["http://localhost/"],
            ["http://a.localhost/"],
        ),
        (PLAIN, "s=1; Secure", [], [SITE, PLAIN]),
        (SITE, "__Host-s=1; Secure; Path=/", [SITE], [SUB, PLAIN]),
        (SITE, "__Host-s=1; Secure; Path=/; Domain=a.test", [], [SITE, SUB]),
        (SITE, "__host-s=1; Secure", [], [SITE]),
        (SITE, "__Host-s=1; Path=/", [], [SITE]),
        (SITE, "__Secure-s=1; Secure; Domain=a.test", [SITE, SUB], [PLAIN]),
        (SITE, "__Secure-s=1", [], [SITE]),
        (SITE, "s=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT", [], [SITE]),
        (SITE, "s=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:01 GMT", [SITE], []),
        (SITE, "s=1; Expires=Fri, 31 Dec 99999 23:59:59 GMT", [SITE], []),
    ],
)
def test_where_a_cookie_goes(source, line, reaches, misses):
    assert [url for url in (*reaches, *misses) if sent(url, (source, line))] == reaches


def test_a_site_that_was_named_with_http_gets_its_cookies_there_unless_they_are_secure():
    assert sent(PLAIN, (SITE, "a=1"), (SITE, "b=1; Secure"), allows_http=True) == "a=1"


@pytest.mark.parametrize(
    ("source", "line", "left"),
    [
        (SUB, "s=; Domain=a.test; Path=/; Max-Age=0", ""),
        (SUB, "s=2; Domain=a.test; Path=/", "s=2"),
        ("https://b.test/", "s=; Domain=a.test; Path=/; Max-Age=0", "s=1"),
        (PLAIN, "s=2; Domain=a.test; Path=/", "s=1"),
    ],
)
def test_who_may_replace_a_cookie(source, line, left):
    assert sent(SITE, (SITE, "s=1; Domain=a.test; Path=/"), (source, line)) == left
