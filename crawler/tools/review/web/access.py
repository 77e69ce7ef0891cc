"""Who may use the application: only someone who has the address that was printed at its start."""

from __future__ import annotations

import secrets

from flask import Flask, abort, current_app, request, session
from flask.sessions import SecureCookieSessionInterface

TOKEN = "token"
"""The query parameter that holds the secret."""

_HOSTS = ("127.0.0.1", "localhost")


class _SessionForEachPort(SecureCookieSessionInterface):
    """Names the cookie after the port, so that two reviews on one host can both be open."""

    def get_cookie_name(self, app: Flask) -> str:
        port = request.host.rpartition(":")[2]
        return f"dustcrawl-{port}" if port.isdecimal() else "dustcrawl"


def restrict(app: Flask) -> None:
    """Make a new secret, and turn away all who have neither it nor the cookie that it earns."""
    app.config.update(
        TOKEN=secrets.token_hex(24),
        SECRET_KEY=secrets.token_bytes(),
        # A strict cookie would be withheld after a click on the address in a web terminal.
        SESSION_COOKIE_SAMESITE="Lax",
    )
    app.session_interface = _SessionForEachPort()
    app.before_request(_refuse_other_sites)
    app.before_request(_refuse_other_users)


def query(app: Flask) -> str:
    """Return the query string that opens any page of the application."""
    return f"?{TOKEN}={app.config['TOKEN']}"


def _refuse_other_sites() -> None:
    """Refuse requests under another host name, and changes that come from another site's page."""
    if request.host.partition(":")[0] not in _HOSTS:
        abort(403, "This application answers only at 127.0.0.1 and localhost.")
    if request.method == "POST" and request.origin != f"http://{request.host}":
        abort(403, "Changes are accepted only from this application's own pages.")


def _refuse_other_users() -> None:
    """Refuse requests without the secret, but for the style sheet that the refusal needs."""
    given = request.args.get(TOKEN, "")
    if secrets.compare_digest(given.encode(), current_app.config["TOKEN"].encode()):
        session["admitted"] = True
    elif not session.get("admitted") and request.endpoint != "static":
        abort(403, "Open the whole address that `dustcrawl review` printed at its start.")
