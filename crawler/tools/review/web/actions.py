"""The buttons. Each makes one change, says so, offers its inverse, and returns to its page."""

from __future__ import annotations

from flask import Blueprint, flash, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from crawler.errors import UserError
from crawler.tools.done import Done
from crawler.tools.review import overruling, steering
from crawler.tools.review.web.context import review, store
from crawler.tools.rules import known, switching
from crawler.tools.typed import typed_threshold, typed_url

routes = Blueprint("actions", __name__)


@routes.post("/<any(restore, same, unmark, disable, enable, pin):action>")
@routes.post("/<any(unpin, relevance, 'on-topic', 'off-topic', 'unmark-topic'):action>")
def act(action: str) -> ResponseReturnValue:
    try:
        with store() as connection:
            done = _change(connection, action)
    except UserError as error:
        done = Done(f"{str(error)[:1].upper()}{str(error)[1:]}.")
    if done.undo:
        review().refresher.expire()
    else:
        done = Done(f"Nothing was changed. {done.text}")
    flash(review().note(done))
    is_ours = (request.referrer or "").startswith(request.host_url)
    return redirect(request.referrer if is_ours else url_for("sites.overview"), 303)


def _change(connection: Connection, action: str) -> Done:
    crawl, options, form = g.crawl.id, review().options, request.form
    if action in ("disable", "enable", "pin", "unpin"):
        record = known.find(known.records(options), form["rule"])
        return switching.switch(action, connection, options, record, crawl)
    if action == "relevance":
        least = typed_threshold(form["threshold"], may_be_zero=True)
        return steering.set_threshold(connection, crawl, least)
    url = typed_url(connection, form["url"], crawl)
    if action == "same":
        original = typed_url(connection, form["original"], crawl)
        if "typed" in form and (unmet := overruling.unmet(connection, url, original)):
            raise UserError(f"no crawl has met {unmet[0]}; check it, or use `scrapy overrule same`")
        return overruling.equate(connection, url, original)
    if action in ("on-topic", "off-topic"):
        return steering.mark(connection, crawl, url, action == "on-topic")
    if action == "restore":
        return overruling.restore(connection, crawl, url)
    return (overruling.unmark if action == "unmark" else steering.unmark)(connection, url)
