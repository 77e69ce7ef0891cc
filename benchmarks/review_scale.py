"""How long each view of `scrapy review` takes on a large made-up store.

python -m benchmarks.review_scale [--urls 1000000] [--sites 1]

The peer is the plain query on the store that lists clusters, the least certain first.
"""

import argparse
import random
import resource
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from urllib.parse import quote

from flask.testing import FlaskClient
from sqlalchemy import Connection, func, select, update

from crawler.engine.leaving.rules.record import RuleRecord, Source
from crawler.engine.url import Entry, State
from crawler.options import Options
from crawler.store import crawls, rules, schema, urls
from crawler.store.database import opened
from crawler.tools.review.web import access
from crawler.tools.review.web.app import create_app
from dust import Rule
from dust.rules.actions import Drop
from fingerprints import Document
from fingerprints.storing.index import Index
from fingerprints.storing.schema import documents

PAGE = "https://site0.example/section0/story?id=0"
LOGIN = f"{PAGE}&do=login"


def record(site: str) -> RuleRecord:
    return RuleRecord(site, Rule(Drop(("via",))), Source.LEARNED, examples=[(PAGE, LOGIN)])


def entries(count: int, sites: int) -> Iterator[Entry]:
    """Of five URLs, one is kept, two are dropped and two skipped, one into a site-wide cluster."""
    pick, ids = random.Random(0), [record(f"site{n}.example").id for n in range(sites)]
    for n in range(count // 5):
        site = f"site{n % sites}.example"
        url, rule = f"https://{site}/section{n % 7}/story?id={n}", ids[n % sites]
        for end, state in (("", "kept"), ("&print=1", "dropped"), ("&rev=2", "dropped")):
            page = Entry(url + end, site, state=State(state), status=200, size=20_000)
            page.reason, page.similarity = "differs only in the frame", pick.uniform(0.4, 1)
            page.original = url if end else None
            yield page
        for end, original in (("&via=feed", url), ("&do=login", f"https://{site}/login")):
            yield Entry(url + end, site, state=State.SKIPPED, original=original, rules=rule)


def fill(connection: Connection, count: int, sites: int) -> None:
    """All pages share one text of 2,000 sentences, so that the pair is a long one."""
    crawl = crawls.begin(connection, "site", [PAGE], 0, None, flagging=False).id
    text = "\n\n".join(f"This is sentence {n} of a long page." for n in range(2000))
    Index(connection, crawl).add([Document.from_text(text, url=PAGE)])
    model = dict(connection.execute(select(documents)).mappings().one())
    rules.save(connection, (record(f"site{n}.example") for n in range(sites)))
    stream, last = entries(count, sites), model["id"]
    while batch := list(islice(stream, 20_000)):
        rows = []
        for page in (entry for entry in batch if entry.status):
            page.document = last = last + 1
            own = {"id": last, "url": page.url, "site": page.site, "similarity": page.similarity}
            rows.append(model | own | {"decision": page.state.value})
        connection.execute(documents.insert(), rows)
        urls.save(connection, crawl, batch)


def views() -> dict[str, str]:
    rule = record("site0.example").id
    return {
        "overview": "",
        "URL map": "map",
        "URLs, search with no hit": "urls?search=nowhere",
        "duplicates": "duplicates",
        "duplicates, page 10,000": "duplicates?page=10000",
        "duplicates, search with no hit": "duplicates?search=nowhere",
        "duplicates, search with a hit": "duplicates?search=id%3D0%26do",
        "duplicates of a rule": f"duplicates?rule={rule}",
        "largest cluster": "cluster?original=https://site0.example/login&page=5",
        "pair": f"url?url={quote(PAGE + '&print=1')}",
        "kept page": f"url?url={quote(PAGE)}",
        "rules, trying a URL": f"rules?url={quote(PAGE + '&via=x')}",
        "one rule": f"rules/{rule}",
        "what if": "whatif?threshold=0.9",
    }


def seconds(client: FlaskClient, view: str) -> tuple[float, float]:
    """Elapsed, and the CPU time of the view itself."""
    elapsed, cpu = time.perf_counter(), time.thread_time()
    if (status := client.get(f"/crawls/1/{view}").status_code) != 200:
        raise SystemExit(f"{view} answered {status}")
    return time.perf_counter() - elapsed, time.thread_time() - cpu


def peer(connection: Connection) -> float:
    row, started = schema.urls.c, time.thread_time()
    query = select(row.original).where(row.crawl == 1, row.state.in_(["dropped", "skipped"]))
    connection.execute(query.group_by(row.original).order_by(func.min(row.similarity)).limit(15))
    return time.thread_time() - started


def measure(db: str, count: int, sites: int) -> None:
    with opened(db, create=True) as connection:
        fill(connection, count, sites)
        connection.commit()
        plain = peer(connection)
    app, started = create_app(Options(db=db)), time.process_time()
    client = app.test_client()
    while client.get(f"/crawls/1/{access.query(app)}").status_code == 202:
        time.sleep(1)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    first = time.process_time() - started
    print(f"\n{count:,} URLs, {sites:,} sites: first snapshot {first:.1f} CPU s, {memory:.0f} MiB")
    print(f"{'seconds, worst of 3':32}{'elapsed':>9}{'CPU':>7}{'to peer':>9}{'refreshing':>12}")
    idle = {name: max(seconds(client, view) for _ in range(3)) for name, view in views().items()}
    with opened(db) as connection:
        connection.execute(update(schema.urls).where(urls.is_url(LOGIN)).values(state=State.NEW))
    app.extensions["review"].refresher.expire()
    for name, view in views().items():
        (elapsed, cpu), (busy, _) = idle[name], seconds(client, view)
        print(f"{name:32}{elapsed:9.3f}{cpu:7.3f}{cpu / plain:9.2f}{busy:12.3f}")
    print(f"{'peer':41}{plain:7.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--sites", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(f"sqlite:///{folder}/store.db", arguments.urls, arguments.sites)
