import random
import tracemalloc

import pytest
import tinycss2

from crawler.responses import assets, css
from fingerprints.reading.markup import parse_html

PIECES = [
    *"(){}\"'\\\n\r ;,a1é",
    *("  url(", "  URL( ", "myurl(", "/*", "*/", "\\41 ", "\\0", "\\110000", '"b"', "'c'"),
    *("  url(d)", '  url("e")', "  @import ", "  @IMPORT/**/"),
]


def by_a_full_parser(tokens, is_named=False):
    for token in tokens:
        if token.type == "url" or (token.type == "string" and is_named):
            yield token.value
        elif token.type == "function":
            yield from by_a_full_parser(token.arguments, token.lower_name == "url")
        elif token.type.endswith("block"):
            yield from by_a_full_parser(token.content)
        if token.type != "whitespace":
            is_named = token.type == "at-keyword" and token.lower_value == "import"


def made_up(pick):
    return "".join(pick.choices(PIECES, k=pick.randrange(12))) + " z"


def test_it_finds_what_a_full_parser_does():
    pick = random.Random(0)
    for text in (made_up(pick) for _ in range(3000)):
        tokens = tinycss2.parse_component_value_list(text, skip_comments=True)
        assert set(css.addresses(text)) == set(by_a_full_parser(tokens)), text


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('x: image-set("a" type("image/avif") 1x, url("b") 2x, url(c) 3x, "d" 4x) "no"', "abcd"),
        ("x: -webkit-image-set('a' calc((1x))) counter(n, 'no')", "a"),
        ("@namespace svg url(http://no.test/); @import url('a') layer; @import'b'", "ab"),
        ("x: url(no no); y: url(a", "a"),
    ],
)
def test_what_is_an_address(text, names):
    assert list(css.addresses(text)) == list(names)


@pytest.mark.parametrize(
    ("start", "unit"),
    [("", "{"), ("image-set", "("), ('"', r"\a"), ("url(", " "), ("@import", "/* ")],
)
def test_a_hostile_style_sheet_takes_a_few_times_its_size_in_memory(start, unit):
    sheet = f"url(a){start}{unit * assets.MAX_CSS}".encode()
    tracemalloc.start()
    try:
        assert assets.in_style_sheet(sheet, "http://a.test/") == ("http://a.test/a",)
        assert tracemalloc.get_traced_memory()[1] < 5 * assets.MAX_CSS
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("filler", ", ")
def test_a_hostile_srcset_is_read_to_its_end(filler):
    """At a cost that grew as the square of its length, this would take hours."""
    tree = parse_html(f'<img srcset="a{filler * 10**6}b, c{filler * 10**6}">')
    assert assets.in_page(tree, "http://a.test/")[-1] == "http://a.test/c"
