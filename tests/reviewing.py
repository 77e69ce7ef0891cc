"""Using the review application through Flask's test client."""

import time

import lxml.html

OURS = {"Origin": "http://localhost"}


def read(client, address, status=200):
    while (response := client.get(address, follow_redirects=True)).status_code == 202:
        time.sleep(0.05)
    assert response.status_code == status, (address, response.text)
    return lxml.html.fromstring(response.text)


def button(client, address, label, beside=""):
    """The form of a page's first button with that label, in a part that has the text `beside`."""
    path = "//form[button[starts-with(., $label)]][contains(.., $beside)]"
    return read(client, address).xpath(path, label=label, beside=beside)[0]


def press(client, form, **typed):
    """Returns what the next page says of it, and its Undo."""
    return _send(client, form.action, dict(form.fields) | typed)


def post(client, action, crawl=1, **form):
    """As `press`, for a script that has seen no page."""
    return _send(client, f"/crawls/{crawl}/{action}", form)


def figures(client, crawl=1):
    boxes = read(client, f"/crawls/{crawl}/").cssselect(".figures div")
    return {box[0].text: (box[1].text or box[1][0].text) for box in boxes}


def _send(client, address, fields):
    done = client.post(address, data=fields, headers=OURS)
    (note,) = read(client, done.location).cssselect(".note[role=status]")
    return note.text_content(), next(iter(note.cssselect("form")), None)
