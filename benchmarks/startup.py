"""How long commands take on a small store, against `scrapy version` outside any project."""

import os
import subprocess
import tempfile

from benchmarks.rig.crawlers import OUR_PROJECT
from benchmarks.rig.timing import usage_of
from tests.product import scrapy_command

COMMANDS = ("why -h", "crawls", "duplicates", "rules list", "search heron", "export")


def seconds(command, folder, env, rounds=5):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    argv, env = scrapy_command(*command.split()), os.environ | env
    return min(usage_of(argv, cwd=folder, env=env, **quiet).wall for _ in range(rounds))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        bare = seconds("version", folder, {})
        seconds("crawl demo", folder, OUR_PROJECT, rounds=1)
        for command in COMMANDS:
            ours = seconds(command, folder, OUR_PROJECT)
            print(f"scrapy {command}: {ours:.2f} s, {ours / bare:.1f} times Scrapy's own start")
