"""A Scrapy extension that writes the number of SQL round trips to the file `statements`."""

import atexit
from pathlib import Path

from sqlalchemy import Engine, event


class Count:
    def __init__(self):
        self.count = 0
        for name in ("before_cursor_execute", "commit"):
            event.listen(Engine, name, self.add)
        atexit.register(lambda: Path("statements").write_text(str(self.count)))

    def add(self, *args):
        self.count += 1
