"""Views of whole crawls and sites: the overview, the URL map and the list of crawls."""

from __future__ import annotations

from flask import Blueprint, g, render_template, request
from sqlalchemy import select

from crawler.store import crawls
from crawler.store.schema import urls
from crawler.tools.review.typed import typed_site
from crawler.tools.review.web import paging, urlmap
from crawler.tools.review.web.context import snapshot, store

routes = Blueprint("sites", __name__)


@routes.get("/")
def overview() -> str:
    with store():
        taken = snapshot()
    sites = paging.of_list(list(taken.sites))
    return render_template("overview.html", snapshot=taken, total=taken.total, sites=sites)


@routes.get("/map")
def url_map() -> str:
    with store() as connection:
        sites = snapshot().sites
        site = asked_site() or next(iter(sites), "")
        # Keys are hashes, so the first ones are a fair sample.
        query = select(urls.c.url, urls.c.state).order_by(urls.c.key).limit(urlmap.SAMPLE)
        tree = urlmap.grow(
            connection.execute(query.where(urls.c.crawl == g.crawl.id, urls.c.site == site))
        )
    branch = tree.find(request.args.getlist("at"))
    while len(branch.children) == 1 and len(branch.children[0].leaves) == len(branch.leaves):
        branch = branch.children[0]
    is_sample = len(tree.leaves) == urlmap.SAMPLE and site in sites
    return render_template(
        "map.html",
        site=site,
        branch=branch,
        scale=sites[site].states.total() / urlmap.SAMPLE if is_sample else 1,
        forks=paging.of_list(sorted(branch.forks(), key=lambda fork: -fork.duplicates)),
        leaves=paging.of_list(sorted(branch.leaves), size=10, key="urls"),
    )


@routes.get("/others")
def others() -> str:
    with store() as connection:
        return render_template("crawls.html", crawls=paging.of_list(crawls.every(connection)[::-1]))


def asked_site() -> str:
    typed = request.args.get("site", "").strip()
    return typed and typed_site(typed)
