"""A small magazine on loopback, with the kinds of waste that real sites have."""

from __future__ import annotations

import random
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ISSUES, STORIES_PER_ISSUE = 8, 10

_BIRDS = ("heron", "wren", "swift", "tern", "rook", "owl", "plover", "linnet", "avocet", "crane")
_PLACES = ("marsh", "moor", "estuary", "orchard", "quarry", "harbour", "meadow", "ridge")
_DEEDS = ("feeds", "nests", "calls", "circles", "shelters", "hunts", "wades", "roosts", "sings")
_TIMES = ("dawn", "dusk", "noon", "night", "springtime", "harvest", "midwinter", "midsummer")
_THINGS = ("reeds", "gorse", "shingle", "willows", "rocks", "barley", "pools", "hedges", "dunes")


def serve(port: int = 0) -> ThreadingHTTPServer:
    server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    return server


def _page(target: str) -> str | None:
    if target == "/":
        return _layout(
            "Field Glasses", "<p>Notes on birds.</p>", [f"/issue/{n}" for n in range(ISSUES)]
        )
    if match := re.fullmatch(r"/issue/([0-7])", target):
        return _issue(int(match[1]))
    if match := re.fullmatch(r"(?:/print)?/story/([1-7]?\d)(?:\?via=\w+)?", target):
        return _story(int(match[1]))
    if match := re.fullmatch(r"/favourite-(\d)", target):
        return _story(int(match[1]) * 7 + 3)
    if target.startswith("/sign-in?"):
        return _layout("Sign in", "<p>Readers sign in here to report a sighting.</p>", [])
    return None


def _issue(number: int) -> str:
    links = [f"/favourite-{number}"]
    for story in range(number * STORIES_PER_ISSUE, (number + 1) * STORIES_PER_ISSUE):
        trackers = [f"?via={random.Random(story * 9 + n).getrandbits(24):x}" for n in range(3)]
        links += [f"/story/{story}{tracker}" for tracker in ("", *trackers)]
    return _layout(f"Birds of the {_PLACES[number]}", f"<p>{_prose(1000 + number)}</p>", links)


def _story(number: int) -> str:
    place, bird = divmod(number, STORIES_PER_ISSUE)
    text = "".join(f"<p>{_prose(number * 3 + n)}</p>" for n in range(3))
    clock = f"<p>Served at {time.strftime('%H:%M:%S')}</p>"
    links = [f"/print/story/{number}", f"/sign-in?back=/story/{number}"]
    return _layout(f"The {_BIRDS[bird]} of the {_PLACES[place]}", text + clock, links)


def _prose(seed: int) -> str:
    pick = random.Random(seed).choice
    return " ".join(
        f"At {pick(_TIMES)} the {pick(_BIRDS)} {pick(_DEEDS)} "
        f"in {pick(_THINGS)} or {pick(_THINGS)}."
        for _ in range(6)
    )


def _layout(title: str, main: str, links: list[str]) -> str:
    items = "".join(f'<li><a href="{link}">More</a></li>' for link in links)
    return f"<title>{title}</title><main><h1>{title}</h1>{main}</main><nav><ul>{items}</ul></nav>"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        page = _page(self.path)
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(page or "")))
        self.end_headers()
        self.wfile.write((page or "").encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
