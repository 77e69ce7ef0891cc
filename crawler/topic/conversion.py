"""Convert the weights of a BERT model to a quantized ONNX file, which runs without PyTorch."""

from __future__ import annotations

import json
import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from huggingface_hub import cached_assets_path
from onnxruntime.quantization import quantize_dynamic
from safetensors.numpy import load_file
from xxhash import xxh3_64_hexdigest

logger = logging.getLogger(__name__)

_START = """
<ir_version: 9, opset_import: ["" : 20, "com.microsoft" : 1]>
bert (int64[batch, length] input_ids) => (float[batch, length, {width}] x{layers}) {{
    zero = Constant <value_ints = [0]> ()
    length = Shape <start = 1> (input_ids)
    halves = Gather (vocabulary, input_ids)
    words = Cast <to = 1> (halves)
    places = Slice (positions, zero, length, zero)
    sum = Add (words, places)
    x0 = {norm} (sum, embeddings_LayerNorm_weight, embeddings_LayerNorm_bias)
"""
_LAYER = """
    a{n} = com.microsoft.Attention <num_heads = {heads}> (x{n}, {p}qkv_weight, {p}qkv_bias)
    b{n} = MatMul (a{n}, {p}attention_output_dense_weight)
    c{n} = Add (b{n}, {p}attention_output_dense_bias)
    d{n} = Add (c{n}, x{n})
    e{n} = {norm} (d{n}, {p}attention_output_LayerNorm_weight, {p}attention_output_LayerNorm_bias)
    f{n} = MatMul (e{n}, {p}intermediate_dense_weight)
    g{n} = Add (f{n}, {p}intermediate_dense_bias)
    h{n} = Gelu (g{n})
    i{n} = MatMul (h{n}, {p}output_dense_weight)
    j{n} = Add (i{n}, {p}output_dense_bias)
    k{n} = Add (j{n}, e{n})
    x{next} = {norm} (k{n}, {p}output_LayerNorm_weight, {p}output_LayerNorm_bias)
"""


def converted(config: Path, weights: Path) -> Path:
    """Return the path of the ONNX file, which is made once and kept in Hugging Face's cache."""
    stat = weights.stat()
    name = xxh3_64_hexdigest(f"{weights.resolve()} {stat.st_size} {stat.st_mtime}".encode())
    target = Path(cached_assets_path("dustcrawl"), f"{name}.onnx")
    if not target.exists():
        logger.warning("Converting the embedding model, which is done once")
        model = _graph(json.loads(config.read_bytes()), load_file(weights))
        with TemporaryDirectory(dir=target.parent) as folder:
            made, quiet = Path(folder, target.name), logging.root.manager.disable
            logging.disable(logging.WARNING)  # The quantizer logs advice to the root logger.
            try:
                floats = {"DefaultTensorType": onnx.TensorProto.FLOAT}
                kinds = ["MatMul", "Attention"]
                quantize_dynamic(
                    model, made, kinds, per_channel=True, reduce_range=True, extra_options=floats
                )
            finally:
                logging.disable(quiet)
            made.replace(target)
    return target


def _graph(config: dict[str, Any], stored: dict[str, Any]) -> onnx.ModelProto:
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ValueError("it has no ONNX file, and only a BERT model can be converted")
    weights = {
        name.removeprefix("bert.").replace(".", "_"): np.asarray(stored.pop(name), np.float32)
        for name in list(stored)
    }
    weights |= {name: array.T for name, array in weights.items() if "_layer_" in name}
    weights["vocabulary"] = weights.pop("embeddings_word_embeddings_weight").astype(np.float16)
    norm = f"LayerNormalization <epsilon = {config['layer_norm_eps']:e}>"
    layers = config["num_hidden_layers"]
    text = _START.format(width=config["hidden_size"], layers=layers, norm=norm)
    first_type = weights["embeddings_token_type_embeddings_weight"][0]
    weights["positions"] = weights["embeddings_position_embeddings_weight"] + first_type
    for n in range(layers):
        p = f"encoder_layer_{n}_"
        text += _LAYER.format(n=n, next=n + 1, p=p, heads=config["num_attention_heads"], norm=norm)
        for kind in ("weight", "bias"):
            parts = [
                weights[f"{p}attention_self_{part}_{kind}"] for part in ("query", "key", "value")
            ]
            weights[f"{p}qkv_{kind}"] = np.concatenate(parts, axis=-1)
    model = onnx.parser.parse_model(text + "}")
    used = {name for node in model.graph.node for name in node.input} & weights.keys()
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(weights.pop(name), name) for name in sorted(used)
    )
    return model
