"""CPU time for each site, and peak memory, with 100 and with 1,000 sites that run one program.

A proxy on loopback stands in for all the hosts.
"""

import re
import tempfile
from pathlib import Path

from benchmarks.rig.crawlers import OURS, crawl
from tests.web import Site, article

POSTS, ALIASES = 8, 6


def blogs(url):
    host, post = re.fullmatch(r"http://([^/]+)/(?:post/(\d+))?.*", url).groups()
    if post:
        return article(f"{host} {post}", [f"/post/{post}?reply={post}{k}" for k in range(ALIASES)])
    return article(host, [f"/post/{n}" for n in range(POSTS)]) if url.endswith("/") else None


def measure(count):
    proxy = Site(blogs)
    options = {"HTTPPROXY_ENABLED": True, "DUSTCRAWL_ALLOW_PRIVATE": True}
    with tempfile.TemporaryDirectory() as folder:
        seeds = (f"http://blog{n}.example/" for n in range(count))
        Path(folder, "seeds.txt").write_text("\n".join(seeds))
        env = {"http_proxy": proxy.origin, "no_proxy": ""}
        run = crawl(OURS, folder, env, seeds="seeds.txt", **options)
    assert run.pages == count * (POSTS + 1)
    each = run.usage.cpu / count
    print(
        f"{count:,} sites: {1000 * each:.0f} ms and {len(proxy.log) / count:.0f} fetches each, "
        f"{run.usage.megabytes:.0f} MB",
        flush=True,
    )
    return each


if __name__ == "__main__":
    few, many = measure(100), measure(1000)
    print(f"A site among 1,000 takes {many / few:.2f} times the CPU time of one among 100")
