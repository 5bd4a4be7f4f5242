"""Each operator and type that the importer lists has a case that runs against LiteRT, and
each builtin that it leaves has a reason."""

import re

import pytest
from ai_edge_litert import schema_py_generated as schema

from support.tflite_writer import Model
from support.tools import ROOT

from . import test_open
from .cases import FAMILIES
from .family import run_litert

OPERATORS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
TYPES = {code: name.lower() for name, code in vars(schema.TensorType).items() if name.isupper()}
# The input that holds the data, where that is not the first.
DATA = {"ASSIGN_VARIABLE": 1, "FILL": 1, "SELECT": 1, "SELECT_V2": 1, "SPLIT": 1}
DATA |= {"EMBEDDING_LOOKUP": 1, "ONE_HOT": 2, "SCATTER_ND": 1, "TRANSPOSE_CONV": 2}
DATA |= {"CONV_3D_TRANSPOSE": 2, "EMBEDDING_LOOKUP_SPARSE": 4, "SPARSE_TO_DENSE": 2}
# LiteRT has no kernel for these, nor for most operators on float16. NumPy may judge them instead.
NO_KERNEL = {("BATCH_MATMUL", "uint8"), ("Convolution2DTransposeBias", "float32")}
NO_KERNEL |= {("PACK", "bool"), ("SPLIT", "bool"), ("SPLIT_V", "bool"), ("UNPACK", "int64")}


def listed():
    """A lit test holds this table to the importer's. An operator without data has the type -."""
    page = (ROOT / "docs/operators.md").read_text()
    table = page.split("| Operator | Types |\n|---|---|\n")[1].split("\n\n")[0]
    rows = re.findall(r"\| ([\w.]+) \| (.*) \|", table)
    return {(operator, kind) for operator, kinds in rows for kind in kinds.split(", ")}


def exercised(content):
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    for graph in model.subgraphs:
        for op in graph.operators or []:
            code = model.operatorCodes[op.opcodeIndex]
            name = code.customCode.decode() if code.customCode else OPERATORS[code.builtinCode]
            types = [TYPES[graph.tensors[i].type] if i >= 0 else None for i in op.inputs]
            yield name, "-"
            if types:
                data = types[DATA.get(name, 0)]
                hybrid = data.startswith("float") and {"int8", "uint8"} & set(types)
                yield name, "hybrid" if hybrid else data


def test_every_listed_type_runs():
    tested = {True: set(), False: set()}
    for family in FAMILIES:
        for pack in family.packs():
            tested[pack.litert].update(exercised(pack.subject(seed=1).content))
    for content in (test_open.selections(), test_open.draws()):
        tested[True].update(exercised(content))
    assert len(listed()) > 100
    by_definition = {pair for pair in tested[False] if pair in NO_KERNEL or pair[1] == "float16"}
    missing = sorted(listed() - tested[True] - by_definition)
    assert not missing, "\n".join(f"no case runs {name} on {kind}" for name, kind in missing)


def test_every_builtin_is_imported_or_has_a_reason():
    page = (ROOT / "docs/operators.md").read_text()
    table = page.split("| Refused | Why |\n|---|---|\n")[1].split("\n\n")[0]
    rows = re.findall(r"\| (.*) \| (.*) \|", table)
    reasons = {name: why for names, why in rows for name in names.split(", ")}
    assert set(OPERATORS.values()) - {name for name, _ in listed()} - set(reasons) == {"CUSTOM"}
    for name in (name for name, why in reasons.items() if "no kernel" in why):
        model = Model()
        model.main.op(name, [model.main.input("x", [1])], [model.main.tensor("y", [1])])
        with pytest.raises(ValueError, match="Didn't find op"):
            run_litert(model.to_bytes(), [], optimized=True)


@pytest.mark.parametrize("name", ["tflite", "armnn"])
def test_every_field_of_a_schema_is_read(name):
    """Fields beyond the schema are refused, so none that changes a result is passed over."""
    folder = ROOT / "compiler/import" / name
    text = re.sub(r"//.*", "", (folder / f"{name}.fbs").read_text())
    fields = re.findall(r"(\w+):([^;{}]*);", " ".join(re.findall(r"table \w+ \{[^}]*", text)))
    source = "".join(path.read_text() for path in folder.glob("*.[ch]*"))
    called = set(re.findall(r"(?:\.|->)(\w+?)(?:_as_\w+|_type)?\(\)", source))
    called |= set(re.findall(r"(?:\.|->)(\w+)\(\)", source))
    assert len(fields) > 200
    assert {field for field, kind in fields if "deprecated" not in kind} - called == set()
