"""Views of whole crawls and sites: the overview, the URL map and the list of crawls."""

from __future__ import annotations

from functools import partial
from itertools import islice

from flask import Blueprint, g, render_template, request

from crawler.changes import stale
from crawler.engine.url import State
from crawler.store import crawls
from crawler.tools.review.web import paging, urlmap
from crawler.tools.review.web.context import asked, snapshot, store
from crawler.tools.review.web.figures import DROPS, MISSED
from crawler.tools.review.web.snapshot import Selection
from crawler.tools.typed import typed_site
from dust.url import site_of

REASONS = 8
"""Rows of each of the overview's lists of reasons."""

routes = Blueprint("sites", __name__)


@routes.get("/")
def overview() -> str:
    with store() as connection:
        figures, old = snapshot().figures, stale.count(connection, g.crawl)
    sites = paging.of_list(
        list(figures.sites),
        row=lambda name: {"site": name} | {str(s): figures.sites[name][s] for s in State},
    )
    return render_template(
        "overview.html",
        figures=figures,
        sites=sites,
        stale=old,
        drops=list(islice(figures.reasons(DROPS), REASONS)),
        missed=paging.of_list(list(figures.reasons(MISSED)), size=REASONS, key="missed"),
    )


@routes.get("/map")
def url_map() -> str:
    with store() as connection:
        sites = snapshot().figures.sites
        site = asked_site() or next(iter(sites), "")
        tree = urlmap.of_site(connection, g.crawl.id, site, sites.get(site, {}))
    branch = tree.find(request.args.getlist("at"))
    while len(branch.children) == 1 and len(branch.children[0].leaves) == len(branch.leaves):
        branch = branch.children[0]
    below = snapshot().below(branch.prefix) if branch.leaves else ()
    within = (row for row in below if branch.has(row["url"]) and site_of(row["url"]) == site)
    sampled = {leaf.state in urlmap.WASTED for leaf in tree.leaves if leaf.weight > 1}
    size = partial(urlmap.figure, is_estimate=bool(sampled))
    wasted = partial(urlmap.figure, is_estimate=True in sampled)
    return render_template(
        "map.html",
        site=site,
        branch=branch,
        size=size,
        wasted=wasted,
        is_sample=bool(sampled),
        forks=paging.of_list(
            sorted(branch.forks(), key=lambda fork: -fork.wasted),
            row=lambda fork: {
                "branch": "".join(fork.path),
                "urls": round(fork.size),
                "wasted": round(fork.wasted),
                "estimated": bool(sampled),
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
    return asked("site", typed_site) or ""


def asked_selection() -> Selection:
    typed = Selection(*(request.args.get(name, "").strip() for name in Selection._fields))
    return typed._replace(site=asked_site())
