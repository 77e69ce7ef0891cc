"""What a page costs a shared PostgreSQL store. It starts a server of its own."""

import tempfile
from pathlib import Path

from sqlalchemy import NullPool, create_engine

from benchmarks.rig.crawlers import OURS, crawl
from benchmarks.rig.pages import small_pages
from tests.services import postgresql_server
from tests.web import Site

PAGES = 5000
COUNTING = '{"benchmarks.rig.statements.Count": -1}'
SIZES = "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables"

if __name__ == "__main__":
    site = Site(small_pages(PAGES))
    with postgresql_server() as server, tempfile.TemporaryDirectory() as folder:
        db = f"{server.url}/postgres"
        run = crawl(OURS, folder, url=f"{site.origin}/p/0", DUSTCRAWL_DB=db, EXTENSIONS=COUNTING)
        statements = int(Path(folder, "statements").read_text())
        with create_engine(db, poolclass=NullPool).connect() as connection:
            sizes = {name: size // PAGES for name, size in connection.exec_driver_sql(SIZES)}
    print(f"For each of {run.pages:,} small pages: {statements / PAGES:.1f} round trips,")
    print(f"{run.usage.cpu / PAGES * 1000:.1f} ms of the worker's CPU, and bytes by table: {sizes}")
