"""The buttons. Each makes one change, says so, offers to undo it, and returns to its page.

A page may be old by the time that its button is pressed. So a form carries what the page showed of
its subject, in fields named `was_…`, and nothing is changed unless the store still agrees.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from flask import Blueprint, abort, flash, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from crawler.errors import UserError
from crawler.store import crawls, marks, topics, urls
from crawler.tools.done import Done
from crawler.tools.review import overruling, steering
from crawler.tools.review.web.context import Note, as_sentence, review, store
from crawler.tools.rules import known, switching
from crawler.tools.typed import typed_threshold, typed_url

routes = Blueprint("actions", __name__)


@routes.post("/<any(restore, same, unmark, disable, enable, pin):action>")
@routes.post("/<any(unpin, relevance, 'on-topic', 'off-topic', 'unmark-topic'):action>")
def act(action: str) -> ResponseReturnValue:
    return _carry_out(partial(_change, action=action), request.form)


@routes.post("/undo")
def undo() -> ResponseReturnValue:
    note = review().notes.get(request.form["note"])
    if not (note and note.undo and note.crawl == g.wanted):
        abort(410, "That change is too long ago to be undone here. The Marks page has your marks.")
    return _carry_out(note.undo, note.form)


def _carry_out(
    change: Callable[[Connection], Done], form: Mapping[str, str]
) -> ResponseReturnValue:
    try:
        with store() as connection:
            for name, now in _facts(connection, form).items():
                if form.get(name, now) != now:
                    raise UserError(f"this page was out of date: {_CHANGED[name].format(now)}")
            done = change(connection)
            connection.commit()
            note = Note(done.text, done.undo, g.wanted, {**form, **_facts(connection, form)})
    except UserError as error:
        note = Note(as_sentence(error), form=dict(form))
    if not note.undo:
        note = note._replace(text=f"Nothing was changed. {note.text}")
    review().refresher.expire()
    flash(review().note(note))
    is_ours = (request.referrer or "").startswith(request.host_url)
    return redirect(request.referrer if is_ours else url_for("sites.overview"), 303)


_CHANGED = {
    "was_rule": "the rule is now {}",
    "was_threshold": "the threshold is now {}",
    "was_state": "the URL is now {}",
    "was_mark": "the URL's mark has changed",
    "was_on_topic": "the URL's mark for this topic has changed",
}


def _facts(connection: Connection, form: Mapping[str, str]) -> dict[str, str]:
    """Return what a form's fields `was_…` would hold if its page were shown now."""
    crawl = crawls.by_id(connection, g.crawl.id)
    if "rule" in form:
        records = known.records(review().options)
        try:
            return {"was_rule": known.standing(known.find(records, form["rule"]))}
        except UserError:
            return {"was_rule": "unknown"}
    if "url" not in form:
        return {"was_threshold": str(crawl.relevance)}
    url, topic = typed_url(connection, form["url"], crawl.id), form.get("topic", crawl.topic)
    entry, mark = urls.find(connection, crawl.id, url), marks.find(connection, url)
    said = (one.is_on for one in topics.marks_of(connection, url) if one.topic == topic)
    return {
        "was_state": entry.state if entry else "",
        "was_mark": mark.in_words if mark else "",
        "was_on_topic": str(next(said, "")),
    }


def _change(connection: Connection, action: str) -> Done:
    crawl, options, form = g.crawl.id, review().options, request.form
    if action in switching.VERBS:
        record = known.find(known.records(options), form["rule"])
        return switching.switch(action, connection, options, record, crawl)
    if action == "relevance":
        least = typed_threshold(form["threshold"], may_be_zero=True)
        return steering.set_threshold(connection, crawl, least)
    url = typed_url(connection, form["url"], crawl)
    if action == "same":
        original = typed_url(connection, form["original"], crawl)
        if "typed" in form and (unmet := overruling.unmet(connection, url, original)):
            advice = "check it, or use `dustcrawl overrule same`"
            raise UserError(f"no crawl has met {unmet[0]}; {advice}")
        return overruling.equate(connection, url, original)
    if action in ("on-topic", "off-topic"):
        return steering.mark(connection, crawl, url, action == "on-topic")
    if action == "unmark-topic":
        return steering.unmark(connection, url, form.get("topic", g.crawl.topic or ""))
    if action == "restore":
        return overruling.restore(connection, crawl, url)
    return overruling.unmark(connection, url)
