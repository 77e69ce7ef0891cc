import json
import random
import subprocess

import pytest

from crawler.archive.keys import key_of
from dust.url import resolve
from product import ROOT
from services import missing

PYWB = """
import json, sys
from pywb.utils.canonicalize import canonicalize
print(json.dumps([*map(canonicalize, json.load(sys.stdin))]))
"""
ID, SHORT = "0aZ9" * 8, "abcX" * 6
HOSTS = "a.test www.a.test WWW2.www.a.test. www.test wwwx.a.test café.test u:p@a_b.test a..test"
HOSTS += " localhost 127.0.0.1 0x7f.1 1.2.3.4.test [::1] [2001:DB8::a]"
PIECES = [
    *"///??&&&===.;+ #%|\\'aBé1",
    *["..", "%2e", "%252E", "%2F", "%26", "%3d", "%3F", "%23", "%25", "%00", "%0A", "%7F", "%E9"],
    *(f"{name}={ID}" for name in ("jsessionid", "PHPSESSID", "sid", "id")),
    *(f"ASPSESSIONIDabcdEFGH={SHORT}", "cfid=1", "&CFTOKEN=2-a"),
    *(f"/({SHORT})/", f"/(S({SHORT}))/", f"/(A({SHORT})f({SHORT}))/", "a.aspx", "b.ASPX"),
]


def made_up_url(pick):
    start = pick.choice(["http://", "https://"]) + pick.choice(HOSTS.split())
    port = pick.choice(["", "", ":80", ":443", ":8080"])
    return resolve(f"{start}{port}/{''.join(pick.choices(PIECES, k=pick.randrange(12)))}")


def test_each_key_is_the_one_that_pywb_looks_up():
    if not (python := ROOT / ".venv/pywb/bin/python").exists():
        missing("pywb")
    pick = random.Random(0)
    urls = [made_up_url(pick) for _ in range(3000)]
    keys = json.loads(
        subprocess.check_output([python, "-c", PYWB], input=json.dumps(urls).encode())
    )
    assert [(url, key) for url, key in zip(urls, keys, strict=True) if key_of(url) != key] == []


@pytest.mark.parametrize("url", ["http://[a/b c", "http://a.test:port/ ", "urn:a b", "http:///"])
def test_what_is_no_web_address_still_has_a_key_of_one_word(url):
    assert key_of(url) == url.replace(" ", "%20")
