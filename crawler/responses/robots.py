"""A robots.txt file as RFC 9309 has it. Protego does the matching."""

from __future__ import annotations

import re

from protego import Protego

MAX_BYTES = 512 * 1024
"""Of a longer file only the whole lines of the start count. The RFC asks for at least 500 KiB."""

_US = "us"
_AGENT = re.compile(
    rb"(?im)^([ \t]*user[- ]?agent[ \t:]+)([A-Za-z_-]+|\*(?![^\s#])|[^\s#]+)[^\r\n]*"
)
_HIGH = re.compile(rb"%([89A-Fa-f][0-9A-Fa-f])|[\x80-\xff]")


class RobotsFile:
    """The rules, delay and sitemaps that a robots.txt gives to one agent.

    >>> file = RobotsFile(b"User-agent: Ada/2\\nDisallow: /\\xe9", "ada")
    >>> file.allows("http://a.test/%e9"), file.allows("http://a.test/%E8")
    (False, True)
    """

    def __init__(self, body: bytes, agent: str) -> None:
        if len(body) > MAX_BYTES:
            body = body[: max(0, *(body.rfind(end, 0, MAX_BYTES + 1) for end in (b"\n", b"\r")))]
        body = re.sub(rb"\r\n?", b"\n", body.removeprefix(b"\xef\xbb\xbf"))
        self.text = body.decode(errors="replace")
        self.sitemaps: list[str] = re.findall(
            r"(?im)^[ \t]*site-?maps?[ \t]*:[ \t]*([^\s#]+)", self.text
        )
        # Protego would take any group whose name begins a word of ours.
        names = {agent.encode(): _US.encode(), b"*": b"*"}
        named = _AGENT.sub(lambda m: m[1] + names.get(m[2].lower(), b"other"), body)
        self._rules = Protego.parse(_in_ascii(named))
        self.delay = self._rules.crawl_delay(_US) or 0

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(
            _in_ascii(url.encode()) if "%" in url or not url.isascii() else url, _US
        )


def _in_ascii(text: bytes) -> str:
    """Escape bytes beyond ASCII twice, so that Protego compares them and does not decode them."""
    return _HIGH.sub(lambda m: b"%25" + (m[1] or m[0].hex().encode()).upper(), text).decode()
