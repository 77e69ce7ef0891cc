"""The test bed's applications; see ../testbed/README.md."""

import subprocess
import sys
from contextlib import contextmanager

from tests.product import ROOT


def testbed(script, *args):
    command = [sys.executable, ROOT / "benchmarks/testbed" / script, *args]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{done.stderr.strip()}; see benchmarks/testbed/README.md")
    return done.stdout


@contextmanager
def running(site):
    """Yields the start URL."""
    url = testbed("sites.py", "up", site).strip()
    try:
        yield url
    finally:
        testbed("sites.py", "down", site)
