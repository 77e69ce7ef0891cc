"""Models of the user's own, and whom a crawl with a model contacts."""

import json
import shutil
import subprocess
from configparser import ConfigParser
from hashlib import sha256
from unittest.mock import patch

import numpy as np
import pytest
from safetensors.numpy import save
from tokenizers import Tokenizer, models, pre_tokenizers

from crawler.topic import encoder
from product import FAST, ROOT, titles
from web import Reply, article, html

BIRDS = "Birds have feathers and wings, and most of the birds can fly. "
WATCH = '''
"""Notes and refuses each look-up and connection that would leave loopback."""
import sys

def watch(event, args):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect", "socket.sendto"):
        address = args[1][0] if event in ("socket.connect", "socket.sendto") else args[0]
        if address not in ("localhost", "127.0.0.1"):
            print("contacted", address)
            raise OSError("not on loopback")

sys.addaudithook(watch)
print("watching")
'''


def small_bert(positions, width=8):
    """The files of a model with random weights."""
    words = ["[UNK]", *dict.fromkeys(BIRDS.split())]
    tokenizer = Tokenizer(models.WordLevel({w: n for n, w in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    rows = {"word": len(words), "position": positions, "token_type": 2}
    shapes = {f"embeddings.{kind}_embeddings.weight": (n, width) for kind, n in rows.items()}
    layer = [f"attention.self.{part}" for part in ("query", "key", "value")]
    layer += ["attention.output.dense", "intermediate.dense", "output.dense"]
    layer += ["attention.output.LayerNorm", "output.LayerNorm"]
    for name in ("embeddings.LayerNorm", *(f"encoder.layer.0.{part}" for part in layer)):
        shapes[f"{name}.weight"] = (width,) if "Norm" in name else (width, width)
        shapes[f"{name}.bias"] = (width,)
    config = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
    config |= {"hidden_size": width, "num_hidden_layers": 1, "num_attention_heads": 2}
    pick = np.random.default_rng(0)
    return {
        "tokenizer.json": tokenizer.to_str().encode(),
        "config.json": json.dumps(config).encode(),
        "model.safetensors": save({n: pick.random(s, np.float32) for n, s in shapes.items()}),
    }


@pytest.mark.parametrize(("positions", "read"), [(40, 40), (128, 128), (255, 255), (512, 256)])
def test_a_model_reads_as_much_of_a_text_as_it_can(tmp_path, monkeypatch, capfd, positions, read):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    for name, content in small_bert(positions).items():
        (tmp_path / name).write_bytes(content)
    model = encoder.load(str(tmp_path))
    words = (BIRDS * 100).split()
    whole, start, less = model.embed([" ".join(words[:n]) for n in (None, read, read // 2)])
    assert np.allclose(whole, start) and not np.allclose(whole, less)
    assert model.max_tokens == read and "onnxruntime" not in capfd.readouterr().err


def published(name, content):
    """A file of the repository `our/model`, as Hugging Face serves it."""
    headers = {"ETag": f'"{sha256(content).hexdigest()}"', "X-Repo-Commit": "a" * 40}
    return {f"/our/model/resolve/main/{name}": Reply(content, headers=headers)}


@pytest.fixture
def hub(serve):
    """Serves one small model, which has no ONNX file."""
    files = {}
    for name, content in small_bert(128).items():
        files |= published(name, content)
    return serve(files)


def fresh(product, *args, **options):
    """Run a command in a new interpreter, where even its imports are watched."""
    command = product.command(*args, **options)
    return subprocess.run(
        command, cwd=product.folder, env=product.env, capture_output=True, text=True
    )


def forked(product, *args, **options):
    """Run a command far quicker. It is watched from when it reads its settings."""
    watch = (product.folder / "sitecustomize.py").read_text()
    product.write("watched.py", f"{watch}\nfrom crawler.settings import *")
    silent = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    with patch.dict(product.env, silent, SCRAPY_SETTINGS_MODULE="watched"):
        return product.attempt(*args, **options)


@pytest.fixture
def watched_crawl(product, serve, hub):
    """Crawls with an empty home, and returns the requests to the hub."""
    cookie = {"Set-Cookie": "a=b; Domain=localhost"}  # It has a list of public suffixes read.
    home = Reply(article("home", ["/birds"]), headers=cookie)
    site, trap = serve({"/": home, "/birds": html("birds", BIRDS * 40)}), serve({})
    product.write("sitecustomize.py", WATCH)
    # Only these, since the variables that silence the libraries are set in this process.
    env = {name: product.env[name] for name in ("PYTHONPATH", "SCRAPY_SETTINGS_MODULE")}
    env |= {"HOME": str(product.folder / "home"), "HF_ENDPOINT": hub.origin}
    # Native code escapes the watch, but takes this proxy, which lets nothing through.
    product.env = env | {"https_proxy": trap.origin}
    (product.folder / "home").mkdir()

    def crawl(is_fresh=True, **options):
        hub.log.clear()
        options |= FAST | {"url": site.url.replace("127.0.0.1", "localhost"), "topic": "birds"}
        command = ("crawl", "topic", "-O", "a.jsonl")
        done = (fresh if is_fresh else forked)(product, *command, **options)
        assert (done.returncode, done.stdout) == (0, "watching\n"), done.stderr
        assert "words alone" not in done.stderr
        assert "birds" in titles(product.feed("a.jsonl")) and not trap.log
        files = (path for path in product.folder.glob("home/**/*") if path.is_file())
        assert [path for path in files if "huggingface" not in path.parts] == []
        return [asked.target for asked in hub.log]

    return crawl


def uninstall(product, *packages):
    """Make packages unimportable in the product's next commands."""
    hiding = f"import sys\nsys.modules.update(dict.fromkeys({packages}))"
    product.write("sitecustomize.py", WATCH + hiding)


def assert_asks_for_the_extra(product, model):
    options = {"url": "http://127.0.0.1:1/", "topic": "birds", "DUSTCRAWL_EMBEDDINGS": model}
    log = (done := forked(product, "crawl", "topic", **options)).stderr
    assert done.returncode == 1 and log.count("\n") == 1, log
    assert f"={model} needs the multilingual extra" in log and "install '.[multilingual]'" in log


@pytest.mark.parametrize("missing", ["onnx", "safetensors"])
def test_the_multilingual_model_names_its_extra_before_any_download(
    product, hub, watched_crawl, missing
):
    uninstall(product, missing)
    assert_asks_for_the_extra(product, "multilingual")
    assert not hub.log


def test_weights_of_ones_own_name_the_extra_before_they_are_downloaded(product, hub, watched_crawl):
    uninstall(product, "onnx", "safetensors")
    for name, content in small_bert(128).items():
        (product.folder / name).write_bytes(content)
    for model in (".", "our/model", "our/model"):  # The second time, some files are cached.
        assert_asks_for_the_extra(product, model)
    assert hub.log and not any("safetensors" in asked.target for asked in hub.log)


def test_a_model_is_downloaded_once_and_in_onnx_needs_no_extra(product, hub, watched_crawl):
    options = {"DUSTCRAWL_EMBEDDINGS": "our/model", "DUSTCRAWL_RELEVANCE": 0}
    asked = watched_crawl(**options)
    assert asked and all("/our/model/" in target for target in asked)
    assert watched_crawl(is_fresh=False, **options) == []

    [made] = product.folder.glob("home/**/assets/**/*.onnx")
    hub.app |= published("onnx/model_quantized.onnx", made.read_bytes())
    for absent in list(product.folder.glob("home/**/.no_exist")):
        shutil.rmtree(absent)
    uninstall(product, "onnx", "safetensors")
    assert any(target.endswith(".onnx") for target in watched_crawl(is_fresh=False, **options))


def test_the_default_model_needs_no_extra_and_contacts_nobody(product, english, watched_crawl):
    from huggingface_hub.constants import HF_HUB_CACHE

    product.env["HF_HUB_CACHE"] = HF_HUB_CACHE
    uninstall(product, "onnx", "safetensors")
    assert watched_crawl() == []


def test_the_extra_is_optional_for_users_and_installed_for_developers():
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    extras = {name: set(text.split()) for name, text in setup["options.extras_require"].items()}
    assert {line.partition(">")[0] for line in extras["multilingual"]} == {"onnx", "safetensors"}
    assert extras["multilingual"] <= extras["dev"]
    assert not extras["multilingual"] & set(setup["options"]["install_requires"].split())
