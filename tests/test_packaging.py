"""The wheel and the egg, installed and deployed."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import requests

from crawler.responses.pool import LARGE
from product import FAST, ROOT, read_jsonl, titles
from services import before_the_first_revision, free_port, running, wait_until
from web import article

SITE = {"/": article("home", ["/a", "/copy"]), "/a": article("a"), "/copy": article("a")}
SITE["/"] += f"<!--{' ' * LARGE}-->"  # Another process reads it, and must find the package.


def built(kind, folder):
    """A wheel or an egg, made from a copy of the sources."""
    source = folder / "source"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist"),
    )
    command = [sys.executable, "-Bc", "import setuptools; setuptools.setup()", f"bdist_{kind}"]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    [package] = (source / "dist").iterdir()
    return package


def test_the_wheel_is_whole_and_works_in_an_empty_folder(tmp_path, serve):
    wheel = built("wheel", tmp_path)
    sources = {
        path.relative_to(ROOT).as_posix().replace("migrations/", "dustcrawl_migrations/")
        for package in ("crawler", "dust", "fingerprints", "migrations")
        for path in (ROOT / package).rglob("*.*")
        if "__pycache__" not in path.parts
    }
    assert sources <= set(zipfile.ZipFile(wheel).namelist())
    target, empty = tmp_path / "installed", tmp_path / "empty"
    install = ["install", "--quiet", "--no-index", "--no-deps", "--no-compile", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", *install, wheel], check=True)
    empty.mkdir()
    before_the_first_revision(f"sqlite:///{empty}/dustcrawl.db")
    command = [
        target / "bin/dustcrawl",
        "crawl",
        "site",
        "-a",
        f"url={serve(SITE).url}",
        "-o",
        "-:jsonl",
        *("-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0"),
    ]
    env = os.environ | {"PYTHONPATH": str(target), "no_proxy": "*"}
    done = subprocess.run(command, cwd=empty, env=env, text=True, capture_output=True, check=True)
    assert titles(read_jsonl(done.stdout)) == ["a", "home"] and "WARNING" not in done.stderr
    assert (empty / "dustcrawl.db").stat().st_size > 50_000


def test_workers_deploy_and_run_under_scrapyd(product, serve, postgresql):
    product.db, port = postgresql, free_port()
    before_the_first_revision(postgresql)
    product.write("scrapyd.conf", f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.2\n")
    egg, sites = (
        built("egg", product.folder),
        [serve(SITE), serve({"/": article("b")}, "127.0.0.2")],
    )
    api = requests.Session()
    api.trust_env = False

    def call(method, name, **options):
        reply = json.loads(
            api.request(method, f"http://127.0.0.1:{port}/{name}.json", **options).text
        )
        assert reply["status"] == "ok", reply
        return reply

    with running([sys.executable, "-m", "scrapyd"], port, cwd=product.folder):
        project = {"project": "dustcrawl"}
        call("POST", "addversion", data=project | {"version": "1"}, files={"egg": egg.read_bytes()})
        settings = FAST | {"DUSTCRAWL_DB": postgresql, "DUSTCRAWL_CRAWL": "shared"}
        job = {"spider": "site", "url": " ".join(site.url for site in sites)}
        job["setting"] = [f"{name}={value}" for name, value in settings.items()]
        for _ in range(2):
            call("POST", "schedule", data=project | job)
        wait_until(lambda: len(call("GET", "listjobs", params=project)["finished"]) == 2, 120)
    assert titles(product.export()) == ["a", "b", "home"]
    assert sum(len(site.fetched) for site in sites) == 4
    logs = [path.read_text("utf-8") for path in product.folder.glob("logs/**/*.log")]
    assert len(logs) == 2 and "reads pages failed" not in "".join(logs)
