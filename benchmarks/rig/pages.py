"""Pages to measure on."""

from pathlib import Path

from tests.web import html, prose

MANUAL = Path("/usr/share/doc/python3.11/html")


def manual():
    """Large real pages with next to no duplicates, by their paths."""
    if not MANUAL.is_dir():
        raise SystemExit("this needs Python's manual: apt-get install python3.11-doc")
    return {
        f"/{p.relative_to(MANUAL)}": p.read_text("utf-8") for p in sorted(MANUAL.rglob("*.html"))
    }


def small_pages(count):
    """About 3 KB each, with a menu of ten links and links to five children. /p/0 leads to all."""

    def page(n):
        links = [f"/p/{m}" for m in (*range(10), *range(5 * n + 1, min(5 * n + 6, count)))]
        return html(f"Page {n}", "".join(f"<p>{prose((n, k), 7)}</p>" for k in range(5)), links)

    return {f"/p/{n}": page(n) for n in range(count)}


def large_page(kind, parts, seed=0):
    """Of prose, links or table rows."""
    part = {
        "prose": lambda n: f"<p>{prose((seed, n))}</p>",
        "links": lambda n: f'<li><a href="/p/{n}">{prose((seed, n), 1)}</a></li>',
        "table": lambda n: f"<table><tr><td>{n}</td><td>{prose((seed, n), 1)}</td></tr></table>",
    }[kind]
    return html(f"{kind} {seed}", "".join(map(part, range(parts))))
