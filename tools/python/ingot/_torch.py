"""The back end of torch.compile(model, backend="ingot"), for inference on the CPU."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ._compile import compile
from ._errors import Error, Status
from ._scratch import scratch_folder
from ._session import Session

Results = list[Any]


class _NoGradient(torch.autograd.Function):  # type: ignore[misc]
    """Results without a history would let a backward pass leave the weights out unnoticed."""

    @staticmethod
    def forward(_: Any, run: Callable[[], Results], *sources: Any) -> tuple[Any, ...]:
        return tuple(run())

    @staticmethod
    def backward(*_: Any) -> None:
        raise Error("the ingot back end is for inference, and has no gradients", Status.UNSUPPORTED)


class _Graph:
    """Compiled for each set of shapes, and again when a weight has been changed in place."""

    def __init__(self, graph: Any, examples: Sequence[Any]) -> None:
        self._graph = graph
        # Dynamo passes a module's weights as arguments.
        self._is_fed = [
            torch.is_tensor(x)
            and not isinstance(x, torch.nn.Parameter)
            and not getattr(x, "_dynamo_static_input_type", None)
            for x in examples
        ]
        self._compiled: dict[object, tuple[object, Session, Sequence[Any]]] = {}

    def _compile(self, arguments: Sequence[Any]) -> Session:
        graph, is_fed = self._graph, self._is_fed
        copies = [x.detach().clone() if torch.is_tensor(x) else x for x in arguments]

        class Closed(torch.nn.Module):  # type: ignore[misc]
            def forward(self, *inputs: Any) -> Any:
                given = iter(inputs)
                return graph(
                    *(next(given) if fed else x for x, fed in zip(copies, is_fed, strict=True))
                )

        inputs = tuple(x for x, fed in zip(copies, is_fed, strict=True) if fed)
        with torch.random.fork_rng(devices=[]):
            results = Closed()(*inputs)
        if any(torch.is_tensor(x) and x._version for x in copies):
            raise Error(
                "the graph changes its inputs or buffers: is the model in eval()?",
                Status.UNSUPPORTED,
            )
        if not all(map(torch.is_tensor, results)):
            raise Error(
                "the graph has a result that is no tensor: try dynamic=False", Status.UNSUPPORTED
            )
        names = [f"input{i}" for i in range(len(inputs))]
        with scratch_folder() as folder, warnings.catch_warnings(action="ignore"):
            path = folder / "model.onnx"
            torch.onnx.export(
                Closed().eval(), inputs, path, input_names=names, external_data=False, verbose=False
            )
            return compile(path, cache=True).session(threads=torch.get_num_threads())

    def _run(self, arguments: Sequence[Any]) -> Results:
        inputs, shapes, weights = [], [], []
        for x, is_fed in zip(arguments, self._is_fed, strict=True):
            if not torch.is_tensor(x):
                shapes.append(x)
            elif x.device.type != "cpu":
                raise Error(f"the ingot back end takes tensors on the CPU, not on {x.device}")
            elif is_fed:
                inputs.append(x.detach().numpy())
                shapes.append(x.shape)
            else:
                weights.append((x.data_ptr(), 0 if x.is_inference() else x._version))
        known = self._compiled.get(key := tuple(shapes))
        if not known or known[0] != weights:
            # The weights are kept, so that no others can come to lie at their addresses.
            held = [
                x.data
                for x, fed in zip(arguments, self._is_fed, strict=True)
                if torch.is_tensor(x) and not fed
            ]
            with torch.inference_mode(False), torch.no_grad():
                known = self._compiled[key] = weights, self._compile(arguments), held
        session = known[1]
        fed = [inputs[int(tensor.name.removeprefix("input"))] for tensor in session.inputs]
        return [torch.from_numpy(y) for y in session.run(*fed).values()]

    def __call__(self, *arguments: Any) -> Sequence[Any]:
        sources = [x for x in arguments if getattr(x, "requires_grad", False)]
        if sources and torch.is_grad_enabled():
            return tuple(_NoGradient.apply(lambda: self._run(arguments), *sources))
        return self._run(arguments)


def backend(graph: Any, examples: Sequence[Any]) -> Callable[..., Sequence[Any]]:
    return _Graph(graph, examples)
