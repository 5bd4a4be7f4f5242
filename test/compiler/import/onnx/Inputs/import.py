"""Imports the model that each label of a test describes, and prints the label and the result.

A label is a graph in ONNX's text syntax, or one node with its operands written in place:

    opset 13, 2 outputs: TopK<axis=0>(float[5], int64[1]={2})

An operand with values is a constant, and `_` is one that is left out. The label may go on in lines
that start with MORE. Diagnostics are printed too.
"""

import re
import subprocess
import sys
from pathlib import Path

import onnx.parser


def graph_of(node: str, outputs: int) -> str:
    head, _, operands = node.removesuffix(")").rpartition("(")
    inputs, constants, names = [], [], []
    for i, (kind, values) in enumerate(re.findall(r"(\w+(?:\[.*?\])?)(=\{.*?\})?", operands)):
        names.append('""' if kind == "_" else f"x{i}")
        if kind != "_":
            (constants if values else inputs).append(f"{kind} x{i} {values}")
    results = ", ".join(f"y{i}" for i in range(outputs))
    ports = f"({', '.join(inputs)}) => ({results}) <{', '.join(constants)}>"
    return f"{ports} {{ {results} = {head}({', '.join(names)}) }}"


def main() -> None:
    for label, more in re.findall(
        r"CHECK-LABEL: (.*)((?:\nMORE:.*)*)", Path(sys.argv[1]).read_text()
    ):
        text = label + more.replace("\nMORE:", " ")
        options, text = re.fullmatch(r"(?:([\w ,]+): )?(.*)", text).groups("")
        outputs = re.search(r"(\d+) outputs", options)
        graph = text if text[0] == "(" else graph_of(text, int(outputs[1]) if outputs else 1)
        opsets = "".join(f'"": {n}, ' for n in re.findall(r"opset (\d+)", options) or [29])
        opsets += '"com.microsoft": 1, "ai.onnx.ml": 3'
        model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{opsets}]> graph {graph}")
        print(label, flush=True)
        command = ["ingot-translate", "--import-onnx"]
        done = subprocess.run(command, input=model.SerializeToString(), stderr=subprocess.STDOUT)
        if done.returncode not in (0, 1):
            sys.exit(f"ingot-translate ended with {done.returncode}")


main()
