"""What work costs, in this process or in a child."""

import os
import subprocess
import time
from typing import NamedTuple


class Usage(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def cpu(work, *args):
    started = time.process_time()
    work(*args)
    return time.process_time() - started


def usage_of(command, **options):
    started = time.monotonic()
    process = subprocess.Popen(command, **options)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    wall = time.monotonic() - started
    return Usage(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)
