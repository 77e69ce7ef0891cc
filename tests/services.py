"""Real servers for the tests, on loopback and in temporary folders."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from sqlalchemy import NullPool, create_engine


def missing(what):
    """Without a program its tests are skipped, but not where all are asked for."""
    (pytest.fail if os.environ.get("ALL_TESTS") else pytest.skip)(f"{what} is not installed")


def program(name):
    return shutil.which(name) or missing(name)


def before_the_first_revision(url):
    """Make an empty database into a store that all the revisions must be applied to."""
    with create_engine(url, poolclass=NullPool).begin() as connection:
        connection.exec_driver_sql("CREATE TABLE dustcrawl_version (version_num text PRIMARY KEY)")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, port, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        try:
            wait_until(lambda: listens(port))
            yield process
        finally:
            process.terminate()


@contextmanager
def postgresql_server():
    """Yields the server, whose `url` names no database."""
    on_debian = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    tools = Path(on_debian or program("initdb")).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(tool, *args):
            command = [tools / tool, "-D", f"{folder}/data", *args]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        port = free_port()
        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-sync")
        options = ("-l", "log", "-o", f"-F -p {port} -h 127.0.0.1 -k {folder}")
        run("pg_ctl", "start", *options)
        try:
            yield SimpleNamespace(
                url=f"postgresql+psycopg://tester:hunter2@127.0.0.1:{port}",
                restart=lambda: run("pg_ctl", "restart", "-m", "fast", *options),
            )
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
