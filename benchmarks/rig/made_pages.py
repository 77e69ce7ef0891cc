"""Seeded pages of the plain sorts that the labelled sets lack, such as a tracker's or a wiki's.

Their text is nonsense, which the network never reads. What is not main text has the attribute
`data-other`.
"""

from __future__ import annotations

import random
import re

WRAPPERS = (
    "",
    "",
    "page",
    "content",
    "container",
    "wrapper",
    "main",
    "body",
    "box",
    "inner",
    "row",
)
SUBJECTS = (
    "share-price",
    "cookie-table",
    "social-work",
    "credit-cards",
    "read-more",
    "video-notes",
)
STATES = ("sidebar-left", "comments-open", "cookies-accepted", "menu-closed", "ads-enabled")
POSTS = ("comment", "post", "message", "journal", "change", "reply", "note", "entry", "answer", "")


class Maker(random.Random):
    def say(self, least: int, most: int) -> str:
        lengths = self.choices(range(2, 10), k=self.randint(least, most))
        return " ".join("".join(self.choices("aeioubdgklmnprst", k=n)) for n in lengths)

    def some(self, make, least: int, most: int) -> str:
        return "".join(make() for _ in range(self.randint(least, most)))

    def maybe(self, html: str, chance: float = 0.5) -> str:
        return html if self.random() < chance else ""

    def box(self, html: str, names=WRAPPERS, tag: str = "div", more: str = "") -> str:
        name = self.choice(names)
        return f"<{tag}{name and f' class={name}'} {more}>{html}</{tag}>"

    def other(self, html: str, *names: str, tag: str = "div") -> str:
        return self.box(html, names, tag, "data-other")

    def link(self, most: int = 4) -> str:
        return f"<a href=/{self.randrange(9999)}>{self.say(1, most)}</a>"

    def date(self) -> str:
        return f"{self.randint(1999, 2030)}-{self.randint(1, 12):02}-{self.randint(1, 28):02}"

    def paragraphs(self, least: int = 1, most: int = 5) -> str:
        return self.some(lambda: f"<p>{self.say(6, 80)}.</p>", least, most)

    def links(self, least: int = 3, most: int = 30) -> str:
        length = self.choice((2, 4, 9))
        return f"<ul>{self.some(lambda: f'<li>{self.link(length)}</li>', least, most)}</ul>"

    def table(self) -> str:
        cells = [self.link, self.date, lambda: self.say(1, 7), lambda: self.randrange(999)]
        columns = self.choices(cells, k=self.randint(2, 5))
        head = self.maybe("<tr>" + "".join(f"<th>{self.say(1, 2)}" for _ in columns))
        rows = self.some(
            lambda: "<tr>" + "".join(f"<td>{cell()}" for cell in columns), 1, self.choice((3, 40))
        )
        return f"<table>{head}{rows}</table>"

    def code(self) -> str:
        line = self.choice(("{}();\n", "<div class=line>{};</div>", "<div class=add>+{}</div>"))
        tag = "pre" if "\n" in line else self.choice(("pre", "div"))
        return self.box(self.some(lambda: line.format(self.say(1, 9)), 2, 60), tag=tag)

    def facts(self) -> str:
        fact = self.choice(("<dt>{}<dd>{}", "<div>{}: {}</div>", "<div>{}</div><div>{}</div>"))
        facts = self.some(lambda: fact.format(self.say(1, 2), self.say(1, 3)), 1, 8)
        facts += self.maybe(
            f"<div class=price>{self.randrange(99)} {self.choice(('€', 'EUR'))}</div>"
        )
        return self.box(facts, ("attributes", "details", "info", ""))

    def folds(self) -> str:
        question = self.choice(("<h3><button>{}?</button></h3>", "<button>{}.</button>", ""))
        hidden = self.choice(("hidden", "style=display:none", ""))
        names = [self.choice(("panel", "hidden", "tab", "collapse", ""))]

        def fold() -> str:
            answer = self.box(self.paragraphs(1, 2), names, more=hidden)
            return question.format(self.say(3, 22)) + answer

        return self.some(fold, 1, 6)

    def posts(self) -> str:
        names = [self.choice(("comment", self.choice(POSTS)))]
        tag = self.choice(("div", "div", "article", "li"))
        head = self.choice(
            (
                "<header>{} {}</header>",
                "<h4>{} {}</h4>",
                "<div class=author>{} {}</div>",
                "<p>{} {}</p>",
                "",
            )
        )
        body = self.choice(("{}", "<div class=text>{}</div>", "<div class=comment>{}</div>"))

        def post() -> str:
            said = self.choice(
                (self.paragraphs(1, 5), self.maybe("<p>", 0.7) + self.say(1, 8) + ".")
            )
            return self.box(head.format(self.link(2), self.date()) + body.format(said), names, tag)

        posts = self.some(post, 2, self.choice((3, 9)))
        return self.choice((posts, self.box(posts, ("", "history", "thread", "changelog"))))

    def section(self) -> str:
        parts = (self.table, self.code, self.folds, self.facts, self.paragraphs)
        heading = self.maybe(f"<h2>{self.say(1, 5)}</h2>")
        if self.random() < 0.2:
            return self.box(heading + self.say(2, 20) + ".", tag=self.choice(("div", "section")))
        return (
            heading
            + self.choice(parts)()
            + self.maybe(self.box(self.choice(parts)(), SUBJECTS), 0.4)
        )

    def article(self) -> str:
        """It may be cut in two by a box of links, and is followed by what is not its own."""
        names = ("text", "entry-content", "story", "part", "")
        parts = self.maybe(self.paragraphs(1, 1)) + self.box(self.paragraphs(2, 9), names)
        if self.random() < 0.6:
            parts += self.other(
                self.maybe(f"<h3>{self.say(1, 3)}</h3>") + self.links(3, self.choice((8, 99))),
                "",
                "more",
            )
            parts += self.box(self.paragraphs(1, 2), names)
        parts += self.maybe(self.section(), 0.4)
        parts += self.maybe(self.other(f"<a href=/>{self.say(6, 25)}.</a>", "", tag="p"), 0.2)
        if self.random() < 0.1:  # a hidden copy, for search engines
            copy = re.sub("<.*?>", " ", parts)
            parts += self.box(copy, more="data-other style=display:none")
        parts = self.maybe(self.other(self.say(2, 4), "byline", "meta", tag="p")) + parts
        return parts + self.maybe(self.other(self.paragraphs(1, 1), "author-bio", "author"), 0.2)

    def teasers(self) -> str:
        card = "<div class=card><h3>{}</h3><p>{}.</p></div>"
        return self.some(lambda: card.format(self.link(11), self.say(10, 30)), 2, 6)

    def page(self) -> str:
        title, head, after = self.say(1, 7), "", ""
        if is_article := self.random() < 0.3:
            head = self.maybe("<meta property=og:type content=article>", 0.7)
            body = self.article()
            after = self.maybe(self.other(self.teasers(), "", "related"), 0.3 if head else 0)
            body += self.maybe(self.other(self.teasers(), ""), 0.3 if head else 0)
            comments = self.other(self.choice((self.posts(), self.paragraphs(1, 12))), "comments")
            after += self.maybe(comments, 0.6)
        else:
            intro = self.maybe(self.facts(), 0.3) + self.maybe(
                self.box(self.paragraphs(1, 4)), 0.65
            )
            rest = (self.posts, self.posts, self.links, self.table, self.code, self.teasers)
            sections = self.paragraphs(0, 6) + self.some(self.section, 1, 4)
            body = intro + self.choice(rest)() if self.random() < 0.75 else sections
            body = body if self.random() < 0.9 else self.maybe(self.say(1, 9))  # scripts fill it
        if self.random() < 0.15:  # A wrapper's name tells the state of the page.
            body = self.box(body + self.maybe(f"<button>{self.say(1, 2)}</button>"), STATES)
        level = self.choice("1112")
        body = f"<h{level}>{title}</h{level}>{body}"
        body = (
            self.box(body, tag="article") if is_article and (after or self.random() < 0.5) else body
        )
        body = self.box(body + after, tag=self.choice(("main", "div")))
        if self.random() < 0.04:  # sent hidden, for a script to show
            body = self.box(self.maybe(f"<h1>{title}</h1>"), tag="main")
            body += self.box(self.paragraphs(3), [""], more="hidden")
        for _ in range(self.randrange(3)):
            body = self.box(body)
        return (
            f"<title>{title}{self.maybe(' - ' + self.say(1, 3))}</title>{head}{self.framed(body)}"
        )

    def framed(self, body: str) -> str:
        consent = self.some(lambda: f"<h3>{self.say(2, 4)}</h3>{self.paragraphs(1, 2)}", 1, 7)
        consent += self.some(lambda: f"<button>{self.say(1, 3)}</button>", 1, 3)
        names = ("consent-modal", "cookie-notice", "cookie-consent", "gdpr-popup", "privacy-dialog")
        consent = self.maybe(self.other(consent, *names), 0.15)
        top = self.other(self.say(1, 4), "header", "top", "", tag=self.choice(("div", "header")))
        menu = self.other(self.links(1, 12), "menu", "top", "tabs", tag=self.choice(("div", "nav")))
        side = self.other(self.maybe(self.links(1, 9)) + self.paragraphs(0, 5), "sidebar")
        foot = self.other(self.say(3, 25), "footer", tag=self.choice(("div", "footer")))
        page = self.maybe(top, 0.8) + self.maybe(menu, 0.7) + body + self.maybe(side, 0.3)
        page += self.maybe(foot, 0.8)
        return f"<body>{self.choice((consent + page, page + consent))}"
