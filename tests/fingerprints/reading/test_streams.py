import random

import pytest

from fingerprints import Document
from tests.fingerprints.filler import prose, semantic


def gap(name, meanwhile="<p>One moment</p>"):
    return f'<!--$?--><template id="{name}"></template>{meanwhile}<!--/$-->'


@pytest.mark.parametrize(
    ("main", "parts", "expected"),
    [
        (f"<p>a</p>{gap('B:0')}<p>c</p>", '<div hidden id="S:0"><p>b</p></div>', "a b c"),
        (f"{gap('B:0', '')}<p>b</p>", '<div hidden id="S:0">a</div>', "a b"),
        (gap("xB:1f"), '<div hidden id="xS:1f">a</div>', "a"),
        ('<p>a<template id="P:1"></template>c</p>', '<div hidden id="S:1">b</div>', "abc"),
        (
            '<table><tr><td>a</td></tr><template id="P:1"></template></table>',
            '<table hidden><tbody id="S:1"><tr><td>b</td><td>c</td></tr></tbody></table>',
            "a b c",
        ),
        ("<p>a</p>", f'<div hidden id="S:0">{gap("B:0")}</div>', "a"),
        (gap("B:0"), '<div hidden id="S:0">a\x0bb</div>', "a b"),
    ],
)
def test_a_streamed_part_is_read_in_its_gap(main, parts, expected):
    assert Document.from_html(semantic(main) + parts).text.split() == ["Notes", *expected.split()]


@pytest.mark.parametrize("seed", range(10))
def test_parts_within_parts_may_come_in_any_order(seed):
    parts = [f'<div hidden id="S:{n}"><p>{prose(n)}</p>{gap(f"B:{n + 1}")}</div>' for n in range(6)]
    random.Random(seed).shuffle(parts)
    text = Document.from_html(semantic(gap("B:0")) + "".join(parts)).text
    assert text.splitlines() == ["Notes", *map(prose, range(6))]
