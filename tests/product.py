"""Running dustcrawl as a user does, in a folder of its own."""

import gc
import json
import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from scrapy.cmdline import execute
from scrapy.settings import default_settings

os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""

ROOT = Path(__file__).resolve().parents[1]
FAST = {
    "DOWNLOAD_DELAY": 0,
    "AUTOTHROTTLE_ENABLED": False,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
    "HTTPPROXY_ENABLED": False,
    "DUSTCRAWL_WAIT": 0.2,
    "DUSTCRAWL_RISK": 0.04,  # The default audit would fetch all aliases of these small sites.
}


# Imports are most of a short command's time, so commands fork from a process that has done them.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("scrapy.cmdline", "scrapy.crawler", "scrapy.core.downloader.handlers.http11"),
        *("scrapy.extensions.feedexport", "scrapy.extensions.telnet"),
        *(path.rpartition(".")[0] for path in default_settings.DOWNLOADER_MIDDLEWARES_BASE),
        *(path.rpartition(".")[0] for path in default_settings.SPIDER_MIDDLEWARES_BASE),
        *("sqlalchemy.dialects.sqlite", "sqlalchemy.dialects.postgresql", "psycopg", "uvloop"),
        *("crawler.spiders.demo", "crawler.spiders.topic", "crawler.runtime.progress"),
        *(f"crawler.middlewares.{path.stem}" for path in ROOT.glob("crawler/middlewares/[a-z]*")),
        *(f"crawler.commands.{path.stem}" for path in ROOT.glob("crawler/commands/[a-z]*")),
        *(f"scrapy.commands.{name}" for name in ("bench", "check", "parse", "shell")),
        *(f"scrapy.extensions.{name}" for name in ("closespider", "memusage", "throttle")),
        *("scrapy.pqueues", "scrapy.squeues", "crawler.output.exporters", "waitress.server"),
        *(
            ".".join(path.relative_to(ROOT).with_suffix("").parts)
            for path in ROOT.glob("crawler/tools/**/[a-z]*.py")
        ),
        *("scrapy_playwright.handler", "crawler.archive.files", "product"),
    ]
)


@contextmanager
def _forked(command, folder, env, input=None):
    """Yield a running command. Its `end` waits for it, or kills it once `until()` holds."""

    def end(until=lambda: False):
        deadline = time.monotonic() + 180
        while process.is_alive() and not until():
            assert time.monotonic() < deadline, streams[2].read_text("utf-8")
            process.join(0.02)
        process.kill()
        process.join()
        output = [stream.read_text("utf-8") for stream in streams[1:]]
        return subprocess.CompletedProcess(command, process.exitcode, *output)

    def lines(stream):
        """Yield the lines of an output as they are written, until the command ends."""
        deadline, line = time.monotonic() + 180, b""
        with stream.open("rb") as file:
            while True:
                is_running = process.is_alive()
                if (line := line + file.readline()).endswith(b"\n"):
                    yield line.decode()
                    line = b""
                elif not is_running:
                    return
                else:
                    assert time.monotonic() < deadline, streams[2].read_text("utf-8")
                    process.join(0.02)

    with TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("in", "out", "err")]
        for stream, text in zip(streams, (input or "", "", ""), strict=True):
            stream.write_text(text, "utf-8")
        outputs = {"stdout": lines(streams[1]), "stderr": lines(streams[2])}
        process = _FORKS.Process(target=_scrapy, args=(command[2:], folder, env, streams))
        process.start()
        try:
            yield SimpleNamespace(pid=process.pid, kill=process.kill, end=end, **outputs)
        finally:
            for output in outputs.values():
                output.close()
            process.kill()
            process.join()


def _scrapy(argv, folder, env, streams):
    for number, (path, mode) in enumerate(zip(streams, "rww", strict=True)):
        with path.open(mode) as stream:
            os.dup2(stream.fileno(), number)
    sys.stdin, sys.argv, sys.dont_write_bytecode = os.fdopen(0), argv, False
    sys.path[:0] = env["PYTHONPATH"].split(os.pathsep)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    gc.freeze()
    execute()


def scrapy_command(*args, **options):
    """Keyword arguments in capitals are settings, and the others are the spider's."""
    command = [sys.executable, "-m", "scrapy", *map(str, args)]
    for name, value in options.items():
        command += ["-s" if name.isupper() else "-a", f"{name}={value}"]
    return command


def read_jsonl(text):
    return [json.loads(line) for line in text.split("\n") if line]


def titles(pages):
    return sorted(page["title"] for page in pages)


class Product:
    def __init__(self, folder):
        self.folder = folder
        self.db = f"sqlite:///{folder}/dustcrawl.db"
        self.env = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(ROOT), str(folder)]),
            "SCRAPY_SETTINGS_MODULE": "crawler.settings",
        }
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # Hundreds of starts would each compile.
        self.last = None
        self._outputs = count()

    def command(self, *args, **options):
        return scrapy_command(*args, **{"DUSTCRAWL_DB": self.db, **options})

    def start(self, *args, **options):
        command = self.command(*args, **options)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.env, **pipes)

    def running(self, *args, input=None, **options):
        """Run a command beside the test. It starts far quicker than by `start`."""
        return _forked(self.command(*args, **options), self.folder, self.env, input)

    def kill_when(self, condition, *args, **options):
        """Start a command, and kill it within moments of the condition coming true."""
        with self.running(*args, **options) as command:
            command.end(until=condition)

    def attempt(self, *args, **options):
        with self.running(*args, **options) as command:
            return command.end()

    def run(self, *args, status=0, input=None, **options):
        """Fails on another exit status, and on any traceback or deprecation warning."""
        self.last = done = self.attempt(*args, input=input, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr and "Deprecat" not in done.stderr, done.stderr
        return done

    def crawl(self, url=None, spider="site", **options):
        output = self.folder / f"pages{next(self._outputs)}.jsonl"
        self.run("crawl", spider, "-O", output, **FAST | ({"url": url} if url else {}) | options)
        return read_jsonl(output.read_text("utf-8")) if output.exists() else []

    def feed(self, name):
        return read_jsonl((self.folder / name).read_text("utf-8"))

    def rows(self, *args, **options):
        return read_jsonl(self.run(*args, "--format", "jsonl", **options).stdout)

    def export(self, *args):
        return read_jsonl(self.run("export", *args).stdout)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        return path
