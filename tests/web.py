"""Made-up sites on loopback."""

import os
import random
import socket
import sys
import threading
import time
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_JITTER = float(os.environ.get("JITTER", 0))
"""Seconds by which answers may be late, to expose a test that counts on their order."""
_CONVENTIONS = ("/robots.txt", "/sitemap.xml")
_SYLLABLES = [c + v for c in "bdfghklmnprstv" for v in ("a", "e", "i", "o", "u", "an", "el")]


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    target: str
    headers: dict
    at: float
    body: str = ""


def prose(seed, sentences=5):
    """Different seeds share next to no phrase."""
    pick = random.Random(str(seed))
    words = (
        [*map("".join, zip(*[pick.choices(_SYLLABLES, k=12) for _ in "ab"], strict=True))]
        for _ in range(sentences)
    )
    return " ".join(f"{' '.join(sentence).capitalize()}." for sentence in words)


def html(title, main, links=(), head=""):
    items = "".join(f'<li><a href="{escape(link)}">More</a></li>' for link in links)
    return (
        f"<!doctype html><html><head><title>{escape(title)}</title>{head}</head><body>"
        f"<main><h1>{escape(title)}</h1>{main}</main><nav><ul>{items}</ul></nav></body></html>"
    )


def article(label, links=(), head=""):
    """A page whose title is its label, and whose text follows from that."""
    return html(str(label), "".join(f"<p>{prose((label, n))}</p>" for n in range(3)), links, head)


def redirect(location, status=302, **headers):
    return Reply("", status, {"Location": location, **headers})


def plain(text):
    return Reply(text, headers={"Content-Type": "text/plain"})


class Site(ThreadingHTTPServer):
    """`app` is a dict or a function from the request's target to HTML, a Reply, or None for 404."""

    request_queue_size = 128

    def __init__(self, app, host="127.0.0.1", port=0):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)
        self.app, host = app, f"[{host}]" if ":" in host else host
        self.origin = f"http://{host}:{self.server_port}"
        self.url = f"{self.origin}/"
        self.log = []
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def fetched(self):
        return [asked.target for asked in self.log if asked.target not in _CONVENTIONS]

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, sent = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with site.lock:
            site.log.append(Asked(self.path, dict(self.headers), time.monotonic(), sent.decode()))
            reply = site.app.get(self.path) if isinstance(site.app, dict) else site.app(self.path)
        if not isinstance(reply, Reply):
            reply = Reply("Not found", 404) if reply is None else Reply(reply)
        time.sleep(random.random() * _JITTER)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        usual = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
        for name, value in (usual | reply.headers).items():
            for one in value if isinstance(value, list) else [value]:
                self.send_header(name, str(one))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_CONNECT = do_GET

    def log_message(self, format, *args):
        pass
