"""The buttons. Each makes one change, says so, and returns to the page that it was on."""

from __future__ import annotations

from flask import Blueprint, flash, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from crawler.errors import UserError
from crawler.output.terminal import counted
from crawler.store import rules
from crawler.tools.review import overruling
from crawler.tools.review.typed import typed_url
from crawler.tools.review.web.context import review, store
from crawler.tools.rules import pinning

_LONGEST_NOTE = 1000  # it travels in a cookie

routes = Blueprint("actions", __name__)


@routes.post("/<any(restore, same, unmark, disable, enable, pin):action>")
def act(action: str) -> ResponseReturnValue:
    try:
        with store() as connection:
            change = _change_page if action in ("restore", "same", "unmark") else _change_rule
            note, kind = change(connection, action), "done"
    except UserError as error:
        note, kind = f"Nothing was changed: {error}.", "problem"
    flash(note[:_LONGEST_NOTE], kind)
    review().refresher.expire()
    is_ours = (request.referrer or "").startswith(request.host_url)
    return redirect(request.referrer if is_ours else url_for("sites.overview"), 303)


def _change_page(connection: Connection, action: str) -> str:
    url = typed_url(connection, request.form["url"])
    if action == "same":
        original = typed_url(connection, request.form["original"])
        return overruling.equate(connection, url, original)
    if action == "unmark":
        return overruling.unmark(connection, url)
    return overruling.restore(connection, g.crawl.id, url)


def _change_rule(connection: Connection, action: str) -> str:
    record = rules.find(connection, request.form["rule"])
    if action == "pin":
        return pinning.pin(review().options, record)
    if action == "enable":
        rules.enable(connection, record)
        return f"Enabled rule {record.id}."
    requeued = counted(rules.disable(connection, record), "URL")
    return f"Disabled rule {record.id}, and requeued {requeued}. {overruling.RESUME}."
