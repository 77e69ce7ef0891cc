"""Views of whole crawls and sites: the overview, the URL map and the list of crawls."""

from __future__ import annotations

from itertools import islice

from flask import Blueprint, g, render_template, request
from sqlalchemy import select

from crawler.changes import stale
from crawler.engine.url import State
from crawler.store import crawls
from crawler.store.schema import urls
from crawler.tools.review.web import paging, urlmap
from crawler.tools.review.web.context import snapshot, store
from crawler.tools.review.web.snapshot import Selection
from crawler.tools.typed import typed_site
from dust.url import site_of

routes = Blueprint("sites", __name__)


@routes.get("/")
def overview() -> str:
    with store() as connection:
        figures, old = snapshot().figures, stale.count(connection, g.crawl)
    sites = paging.of_list(
        list(figures.sites),
        row=lambda name: {"site": name} | {str(s): figures.sites[name].states[s] for s in State},
    )
    ranked = [{"state": s, "reason": r, "urls": n} for (s, r), n in figures.missed.most_common()]
    missed = paging.of_list(ranked, size=8, key="missed")
    return render_template("overview.html", figures=figures, sites=sites, stale=old, missed=missed)


@routes.get("/map")
def url_map() -> str:
    with store() as connection:
        sites = snapshot().figures.sites
        site = asked_site() or next(iter(sites), "")
        # Keys are hashes, so the first ones are a fair sample.
        query = select(urls.c.url, urls.c.state).order_by(urls.c.key).limit(urlmap.SAMPLE)
        tree = urlmap.grow(
            connection.execute(query.where(urls.c.crawl == g.crawl.id, urls.c.site == site))
        )
    branch = tree.find(request.args.getlist("at"))
    while len(branch.children) == 1 and len(branch.children[0].leaves) == len(branch.leaves):
        branch = branch.children[0]
    below = snapshot().below(branch.prefix) if branch.leaves else ()
    within = (row for row in below if branch.has(row["url"]) and site_of(row["url"]) == site)
    is_sample = len(tree.leaves) == urlmap.SAMPLE and site in sites
    return render_template(
        "map.html",
        site=site,
        branch=branch,
        scale=sites[site].states.total() / urlmap.SAMPLE if is_sample else 1,
        forks=paging.of_list(
            sorted(branch.forks(), key=lambda fork: -fork.wasted),
            row=lambda fork: {
                "branch": "".join(fork.path),
                "urls": len(fork.leaves),
                "wasted": fork.wasted,
            },
        ),
        leaves=paging.page(lambda limit, at: islice(within, at, at + limit), size=15, key="urls"),
    )


@routes.get("/others")
def others() -> str:
    with store() as connection:
        return render_template(
            "crawls.html",
            crawls=paging.of_list(
                crawls.every(connection)[::-1], row=lambda one: one._replace(feeds=None)
            ),
        )


def asked_site() -> str:
    typed = request.args.get("site", "").strip()
    return typed and typed_site(typed)


def asked_selection() -> Selection:
    typed = Selection(*(request.args.get(name, "").strip() for name in Selection._fields))
    return typed._replace(site=asked_site())
