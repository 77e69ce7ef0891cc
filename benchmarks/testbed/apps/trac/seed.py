"""Fills a new Trac environment; reads the tickets as JSON on stdin."""

import json
import sys
from datetime import UTC, datetime

from trac.env import Environment
from trac.ticket.model import Ticket


def at(timestamp):
    return datetime.fromtimestamp(timestamp, UTC)


env, seeds = Environment(sys.argv[1]), json.load(sys.stdin)
with env.db_transaction as db:
    # The guide that Trac installs bears the time of the installation.
    db("UPDATE wiki SET time=%s", (seeds[0]["date"] * 10**6,))
    for seed in seeds:
        ticket = Ticket(env)
        ticket.populate(seed["fields"])
        ticket.insert(at(seed["date"]))
        for hour, (author, comment, changes) in enumerate(seed["comments"], 1):
            ticket.populate(changes)
            ticket.save_changes(author, comment, at(seed["date"] + hour * 3600))
