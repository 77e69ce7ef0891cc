"""Failures that a user can act on. Commands print them as one line, without a traceback."""


class UserError(Exception):
    pass


class StoreError(UserError):
    pass
