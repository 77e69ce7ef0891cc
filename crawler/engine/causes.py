"""Why a URL has its state."""

from __future__ import annotations

from enum import Enum, unique


@unique
class Cause(Enum):
    """The names are stored. The values are sentences for people, which no code reads."""

    # Refused
    TOO_LONG = "longer than {most:,} characters (URLLENGTH_LIMIT)"
    EXCLUDED = "excluded by {pattern}"
    NOT_INCLUDED = "matches no include pattern"
    ROBOTS = "forbidden by robots.txt"
    PRIVATE_ADDRESS = "a private address; -s DUSTCRAWL_ALLOW_PRIVATE=1 allows it"
    FILE_TYPE = "not fetched, since other links to {pattern} led to files that are no pages"
    LIKE_GUESSES = "not fetched: only a script or form names it, and others like it had nothing new"
    WRONG_GUESS = "only a script or form names it, and the site has no such page"
    ROUTE = "a page after a # that only a browser can show; see DUSTCRAWL_RENDER"
    FOCUS = "{objection}"
    TOO_MANY_REDIRECTS = "more than {most} redirects (REDIRECT_MAX_TIMES)"
    UNUSABLE = "{fault}"
    SESSION_TOKEN = "a link that acts: it carries a token of the session"
    CONFIRMATION = "a link that acts: it asks for confirmation"
    OTHER_METHOD = "a link that acts: it names a method other than GET"
    ACTING_TEXT = "a link that acts: its text says so"
    ACTING_ADDRESS = "a link that acts: its address says so"
    ONLY_SPELLED = "a link that acts, perhaps: only a script or a form leads to it"
    LOGOUT = "a link that acts: it ends the session of the login"

    # Skipped, trapped and barren
    RULE = "{rules}"
    MARKED_SAME = "a user has marked it as the same page"
    SPELLING = "another spelling of the same URL"
    MAZE = "its path keeps growing, and {count} pages with such paths had nothing new"
    ECHOES = "it continues a series from {start}, of which {count} pages had nothing new"
    NAMED_BARREN = "it matches {pattern}, which the site's rule file lists as not worth fetching"
    PUT_ASIDE = "the URLs like it that were fetched so far had nothing new"
    BARREN_FAMILY = "{count:,} other URLs like {pattern} were fetched, and had nothing new"

    # Waiting, and being fetched
    AFTER_ORIGINAL = "it waits for {original}, which was its original in the last crawl"
    AFTER_ALIAS = "it waits for {original}, which may be the same page"
    WANTED = "it is fetched whatever the rules say"
    KEPT_BEFORE = "the last crawl has output it"
    CHECK = "it is fetched to check a rule"

    # Redirected, read, failed and walled
    MOVED = "to another site, which is crawled in its place"
    LEADS_OUTSIDE = "to a host outside the crawl"
    SITEMAP = "a sitemap of {count:,} URLs"
    NO_SITEMAP = "the usual address of a sitemap, but none is there"
    ASSET = "a file that a page needs, such as a picture or a script"
    READABLE_ASSET = "a file that a page needs, and that no page links to"
    REDIRECT_LOOP = "redirects in a loop"
    ERROR = "{error}"
    WALL = "the site gave one answer for all URLs, such as an error or block page"
    SAME_DETOUR = "like {others:,} other URLs, it leads to {original}"
    SAME_NOTICE = "like {others:,} other URLs, it gives only the same short text as {original}"
    SAME_LINK = "like {others:,} other links with the same text, it gives only {original}"

    # Pages
    VERDICT = "{verdict}"
    WITHHELD = "{verdict}; it may be an error or block page, or have changed only in a counter"
    AWAITS_SAMPLE = "{verdict}; its item waits until more of the site's pages are known"
    UNCHANGED = "{verdict}; unchanged since the last crawl"
    MAY_BE_OFF_TOPIC = "{verdict}; it may be off the topic"
    IRRELEVANT = "its relevance is below {least:g} (DUSTCRAWL_RELEVANCE)"
    MARKED_ON_TOPIC = "marked as on the topic"
    MARKED_OFF_TOPIC = "marked as off the topic"


OF_ONE_LINK = (Cause.OTHER_METHOD, Cause.ACTING_TEXT, Cause.ONLY_SPELLED)
"""A script may act on a page's own address, so an ordinary link to the URL overrides these."""
ACTING = (*OF_ONE_LINK, Cause.SESSION_TOKEN, Cause.CONFIRMATION, Cause.ACTING_ADDRESS, Cause.LOGOUT)
"""The signs that a link acts."""
BARRED = (Cause.ROBOTS, Cause.EXCLUDED, Cause.NOT_INCLUDED)
"""Refusals that are the will of the site or of the user, and so no accident."""
MAY_BE_PAGES = (Cause.NO_SITEMAP, Cause.READABLE_ASSET)
"""Such an answer was not read as a page, since nothing had linked to its URL."""
NOT_IN_FEED = (Cause.UNCHANGED, Cause.AWAITS_SAMPLE)
"""Such a page is kept, but its crawl has not output it."""
TOPIC_MARKS = {True: Cause.MARKED_ON_TOPIC, False: Cause.MARKED_OFF_TOPIC}
