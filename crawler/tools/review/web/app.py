"""The application: its routes, its errors, and how text reaches its pages."""

from __future__ import annotations

from datetime import datetime

from flask import Flask, Response, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from crawler.engine.url import UNFETCHED
from crawler.errors import StoreError, UserError
from crawler.options import Options
from crawler.output.addresses import displayed
from crawler.output.terminal import as_text, at_least, at_most, counted
from crawler.store import crawls
from crawler.tools.review.web import (
    access,
    actions,
    change_views,
    charts,
    list_views,
    page_views,
    paging,
    rule_views,
    site_views,
)
from crawler.tools.review.web.context import Note, Review, as_sentence, review, store
from crawler.tools.review.web.refresher import NotReady
from crawler.tools.rules import known

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(options: Options) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 2**16
    access.restrict(app)
    app.extensions["review"] = Review(options)
    app.jinja_options = {"finalize": as_text, "undefined": StrictUndefined, "trim_blocks": True}
    app.jinja_env.globals.update(
        charts=charts,
        here=paging.here,
        counted=counted,
        standing=known.standing,
        UNFETCHED=UNFETCHED,
        notes=app.extensions["review"].notes,
    )
    app.jinja_env.filters.update(number="{:,}".format, percent="{:.0%}".format, time=_time)
    app.jinja_env.filters.update(at_least=at_least, at_most=at_most, displayed=displayed)
    for module in (site_views, page_views, list_views, change_views, rule_views, actions):
        app.register_blueprint(module.routes, url_prefix="/crawls/<int(max=2147483647):crawl>")
    app.add_url_rule("/", view_func=_latest)
    app.url_value_preprocessor(_take_crawl)
    app.url_defaults(_give_crawl)
    app.before_request(_refuse_nul)
    app.after_request(_finish)
    app.register_error_handler(NotReady, _wait)
    app.register_error_handler(paging.PastTheEnd, _back_to_the_start)
    app.register_error_handler(UserError, _explain)
    app.register_error_handler(HTTPException, _explain)
    return app


def _latest() -> ResponseReturnValue:
    with store() as connection:
        if not (every := crawls.every(connection)):
            advice = "Run `dustcrawl crawl URL` or `dustcrawl crawl demo`; this page will follow."
            return _message("This store holds no crawl yet", advice, refresh=3)
    return redirect(url_for("sites.overview", crawl=every[-1].id))


def _take_crawl(endpoint: str | None, values: dict[str, object] | None) -> None:
    g.wanted = values.pop("crawl", None) if values else None


def _give_crawl(endpoint: str, values: dict[str, object]) -> None:
    if "." in endpoint:
        values.setdefault("crawl", g.wanted)


def _refuse_nul() -> None:
    if any("\0" in value for value in (request.path, *request.values.values())):
        abort(400, "Text cannot contain a NUL character.")


def _finish(response: Response) -> Response:
    if "mistake" in g and response.status_code == 200:
        response.status_code = 400
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")  # Back shows what the address says.
    return response


def _wait(_: NotReady) -> ResponseReturnValue:
    return _message("Reading the crawl", "This page will follow in a moment.", refresh=1), 202


def _back_to_the_start(error: paging.PastTheEnd) -> ResponseReturnValue:
    flash(review().note(Note("The list has no such page, or none any more. This is its first.")))
    return redirect(request.path + paging.here(**{error.args[0]: None}))


def _explain(error: UserError | HTTPException) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        return _message(error.name, error.description or ""), error.code or 500
    if isinstance(error, StoreError):
        return _message("The store cannot be used", as_sentence(error)), 503
    return _message("That did not work", as_sentence(error)), 400


def _message(title: str, text: str, refresh: int = 0) -> str:
    return render_template("message.html", title=title, text=text, refresh=refresh)


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M:%S}"
