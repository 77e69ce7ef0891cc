"""Failures that a user can act on. Commands print them as one line, without a traceback."""


class UserError(Exception):
    pass


class StoreError(UserError):
    pass


class CrawlError(UserError):
    """A crawl from Python could not start, has failed, or lacks the pages of a site."""
