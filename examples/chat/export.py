"""Writes a checkpoint of the Llama family as ONNX, in the operators of ONNX Runtime GenAI."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

BLOCK = 32


class Writer:
    def __init__(self, folder: Path) -> None:
        self.weights = load_file(folder / "model.safetensors")
        self.graph = onnx.GraphProto(name="decoder")

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """An array becomes a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        domain, _, operator = operator.rpartition(".")
        outputs = [f"t{len(self.graph.node)}", *attributes.pop("more_outputs", ())]
        self.graph.node.append(
            helper.make_node(operator, names, outputs, domain=domain, **attributes)
        )
        return outputs[0]

    def constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def floats(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self.weights[f"model.{name}.weight"], np.float32)

    def norm(self, x: str, name: str, epsilon: float) -> str:
        return self.node("RMSNormalization", x, self.floats(name), epsilon=epsilon)

    def linear(self, x: str, name: str, bits: int) -> str:
        """Each block's weight of the greatest magnitude becomes the least integer."""
        outputs, depth = self.floats(name).shape
        blocks, half = self.floats(name).reshape(outputs, -1, BLOCK), 1 << (bits - 1)
        scales = np.take_along_axis(blocks, abs(blocks).argmax(2, keepdims=True), 2) / -half
        stored = np.rint(blocks / np.where(scales == 0, 1, scales) + half).clip(0, 2 * half - 1)
        fields = stored.astype(np.uint8)
        packed = fields if bits == 8 else fields[..., ::2] | fields[..., 1::2] << 4
        options = {"K": depth, "N": outputs, "bits": bits, "block_size": BLOCK, "accuracy_level": 4}
        return self.node("com.microsoft.MatMulNBits", x, packed, scales[..., 0], **options)


def export(folder: Path, context: int, bits: int) -> bytes:
    config, w = json.loads((folder / "config.json").read_text()), Writer(folder)
    heads, groups = config["num_attention_heads"], config["num_key_value_heads"]
    width, epsilon = config["hidden_size"] // heads, config["rms_norm_eps"]
    angles = np.outer(np.arange(context), config["rope_theta"] ** (-np.arange(0, width, 2) / width))
    waves = [w.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
    port = helper.make_tensor_value_info
    w.graph.input.append(port("tokens", TensorProto.INT64, [1, "count"]))

    lengths = [w.node("Shape", "tokens", start=1), w.node("Shape", "past.0.key", start=2, end=3)]
    total = w.node("Cast", w.node("Add", *lengths), to=TensorProto.INT32)
    last = w.node("Sub", total, np.array(1, np.int32))
    x = w.node("Gather", w.floats("embed_tokens"), "tokens")
    for layer in range(config["num_hidden_layers"]):
        name, kinds = f"layers.{layer}", [f"{layer}.key", f"{layer}.value"]
        past, present = ([f"{time}.{kind}" for kind in kinds] for time in ("past", "present"))
        w.graph.input.extend(port(n, TensorProto.FLOAT, [1, groups, "past", width]) for n in past)
        w.graph.output.extend(port(n, TensorProto.FLOAT, None) for n in present)
        y = w.norm(x, f"{name}.input_layernorm", epsilon)
        parts = [w.linear(y, f"{name}.self_attn.{part}_proj", bits) for part in "qkv"]
        options = {
            "num_heads": heads,
            "kv_num_heads": groups,
            "do_rotary": 1,
            "more_outputs": present,
        }
        y = w.node(
            "com.microsoft.GroupQueryAttention", *parts, *past, last, total, *waves, **options
        )
        x = w.node("Add", x, w.linear(y, f"{name}.self_attn.o_proj", bits))
        y = w.norm(x, f"{name}.post_attention_layernorm", epsilon)
        gate, up = (w.linear(y, f"{name}.mlp.{part}_proj", bits) for part in ("gate", "up"))
        y = w.node("Mul", w.node("Mul", gate, w.node("Sigmoid", gate)), up)
        x = w.node("Add", x, w.linear(y, f"{name}.mlp.down_proj", bits))

    x = w.norm(w.node("Gather", x, np.array(-1), axis=1), "norm", epsilon)
    w.graph.output.add(name=w.linear(x, "embed_tokens", 8))
    opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
    content: bytes = helper.make_model(w.graph, opset_imports=opsets).SerializeToString()
    return content
