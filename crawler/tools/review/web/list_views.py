"""Views that list: every URL, the site report, and a topic's pages by relevance."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from flask import Blueprint, Response, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from crawler.errors import UserError
from crawler.store import topics, urls
from crawler.tools.report import report
from crawler.tools.report.finding import Finding
from crawler.tools.review.web import paging
from crawler.tools.review.web.context import review, snapshot, store
from crawler.tools.review.web.site_views import asked_selection
from crawler.tools.typed import typed_url

routes = Blueprint("lists", __name__)


@routes.get("/urls")
def every_url() -> ResponseReturnValue:
    """List the URLs. A whole URL in the header's search box leads straight to its page."""
    wanted = asked_selection()
    with store() as connection:
        if "go" in request.args and "://" in wanted.search:
            with suppress(UserError):
                if urls.find(connection, g.crawl.id, url := typed_url(connection, wanted.search)):
                    return redirect(url_for("pages.url", url=url))
        page = paging.page(partial(snapshot().urls, wanted))
    return render_template("urls.html", wanted=wanted, urls=page)


@routes.get("/report")
def site_report() -> ResponseReturnValue:
    with store() as connection:
        told = review().remembered("report", partial(report.of_crawl, connection, g.crawl.id))
    if request.args.get("download") == "html":
        headers = {"Content-Disposition": f"attachment; filename=crawl-{g.crawl.id}-report.html"}
        return Response(told.as_html(), headers=headers)
    kind = request.args.get("finding", "")
    shown = [one for one in told.findings if kind in ("", one.kind.label)]
    page = paging.of_list(shown, row=Finding.row)
    return render_template("report.html", report=told, findings=page)


@routes.get("/topic")
def topic() -> str:
    with store() as connection:
        least, states = topics.require(g.crawl), snapshot().figures.states
        sides = {
            side: paging.of_query(connection, topics.ranked(g.crawl.id, side == "kept"), side)
            for side in ("missed", "kept")
        }
    return render_template("topic.html", least=least, sides=sides, states=states)
