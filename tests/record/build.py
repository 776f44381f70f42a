"""Builds small .tflite models without TensorFlow, and records them as conformance cases.

case = Case("ops/add-constant", "int8 ADD of a broadcast constant, with ReLU")
x = case.input("int8", [2, 5], scale=0.1, zero_point=3)
c = case.constant(case.random("int8", [5]), scale=0.05)
y = case.tensor("int8", [2, 5], scale=0.2, zero_point=-9)
case.op("ADD", [x, c], [y], "AddOptions", fusedActivationFunction=RELU)
case.record([y])
"""

import zlib
from collections.abc import Sequence
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers
from numpy.typing import ArrayLike

from record import Array, Oracle, start_case, write_answers, write_case

NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)
SAME, VALID = range(2)
ABSENT = -1
"""Stands for an optional input that is left out."""

Shape = Sequence[int]
Scale = float | Sequence[float] | Array | None


def type_code(dtype: str) -> int:
    """The schema's number for a type such as "int8", as some options need it."""
    return int(getattr(schema.TensorType, dtype.upper()))


def pack(model: schema.ModelT) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


class Graph:
    """A subgraph under construction. Tensors are known by their index in it."""

    def __init__(self, model: schema.ModelT) -> None:
        self.model = model
        self.index = len(model.subgraphs)
        self.graph = schema.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs, self.graph.outputs = [], []
        model.subgraphs.append(self.graph)

    def tensor(
        self,
        dtype: str,
        shape: Shape,
        scale: Scale = None,
        zero_point: int = 0,
        axis: int = 0,
        variable: bool = False,
    ) -> int:
        """Adds a tensor. Several scales quantize it along `axis`."""
        index = len(self.graph.tensors)
        tensor = schema.TensorT()
        tensor.name, tensor.type, tensor.shape = f"t{index}", type_code(dtype), list(shape)
        tensor.isVariable = variable
        if scale is not None:
            tensor.quantization = quantization = schema.QuantizationParametersT()
            quantization.scale = np.atleast_1d(scale).astype(np.float32)
            quantization.zeroPoint = [zero_point] * len(quantization.scale)
            quantization.quantizedDimension = axis
        self.graph.tensors.append(tensor)
        return index

    def constant(
        self, values: ArrayLike, scale: Scale = None, zero_point: int = 0, axis: int = 0
    ) -> int:
        """Adds a constant. Plain Python numbers become int32 or float32."""
        array = np.asarray(values)
        if not isinstance(values, np.ndarray | np.generic) and array.dtype != np.bool_:
            array = array.astype(np.float32 if array.size and array.dtype.kind == "f" else np.int32)
        index = self.tensor(array.dtype.name, array.shape, scale, zero_point, axis)
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(array.tobytes(), np.uint8)
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(buffer)
        return index

    def op(
        self,
        name: str,
        inputs: Sequence[int],
        outputs: Sequence[int],
        options: str | None = None,
        **fields: object,
    ) -> schema.OperatorT:
        """Adds a builtin operator. `options` and `fields` are named as in the schema's API."""
        operator = self._append(getattr(schema.BuiltinOperator, name), None, inputs, outputs)
        if options:
            table = getattr(schema, f"{options}T")(**fields)
            if hasattr(schema.BuiltinOptions, options):
                operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
                operator.builtinOptions = table
            else:
                operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, options)
                operator.builtinOptions2 = table
        return operator

    def custom_op(
        self, name: str, inputs: Sequence[int], outputs: Sequence[int], **options: object
    ) -> None:
        """Adds a custom operator, with its options as a flexbuffer map."""
        operator = self._append(schema.BuiltinOperator.CUSTOM, name, inputs, outputs)
        operator.customOptions = np.frombuffer(flexbuffers.Dumps(options), np.uint8)

    def connect(self, inputs: Sequence[int], outputs: Sequence[int]) -> int:
        """Names the subgraph's inputs and outputs, and returns its index."""
        self.graph.inputs, self.graph.outputs = list(inputs), list(outputs)
        return self.index

    def _append(
        self, builtin: int, custom: str | None, inputs: Sequence[int], outputs: Sequence[int]
    ) -> schema.OperatorT:
        known = [(code.builtinCode, code.customCode) for code in self.model.operatorCodes]
        if (builtin, custom) not in known:
            known.append((builtin, custom))
            self.model.operatorCodes.append(
                schema.OperatorCodeT(
                    builtinCode=builtin, deprecatedBuiltinCode=min(builtin, 127), customCode=custom
                )
            )
        operator = schema.OperatorT(
            opcodeIndex=known.index((builtin, custom)), inputs=list(inputs), outputs=list(outputs)
        )
        self.graph.operators.append(operator)
        return operator


class Case(Graph):
    """A model's main subgraph and its input samples. Random values are seeded by its name."""

    def __init__(self, name: str | Path, note: str, samples: int = 3) -> None:
        super().__init__(
            schema.ModelT(version=3, operatorCodes=[], subgraphs=[], buffers=[schema.BufferT()])
        )
        self.name, self.note, self.samples = name, note, samples
        self.rng = np.random.default_rng(zlib.crc32(Path(name).name.encode()))
        self.inputs: list[Array] = []

    def random(self, dtype: str, shape: Shape, within: tuple[float, float] | None = None) -> Array:
        """Uniform values: by default -2 to 2 for floats, and the whole range of an integer type."""
        if dtype == "bool":
            return self.rng.integers(0, 2, shape).astype(dtype)
        if dtype.startswith("float"):
            low, high = within or (-2, 2)
            return self.rng.uniform(low, high, shape).astype(dtype)
        low, high = within or (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return self.rng.integers(int(low), int(high), shape, endpoint=True).astype(dtype)

    def input(
        self,
        dtype: str,
        shape: Shape,
        scale: Scale = None,
        zero_point: int = 0,
        within: tuple[float, float] | None = None,
        values: ArrayLike | None = None,
    ) -> int:
        """Adds a model input. Its samples are random, or `values` of shape [samples, *shape]."""
        stacked = [self.samples, *shape]
        if values is None:
            values = self.random(dtype, stacked, within)
        self.inputs.append(np.asarray(values, dtype).reshape(stacked))
        index = self.tensor(dtype, shape, scale, zero_point)
        self.graph.inputs.append(index)
        return index

    def subgraph(self) -> Graph:
        """Adds a subgraph, for IF, WHILE or CALL_ONCE."""
        return Graph(self.model)

    def serialize(self, outputs: Sequence[int]) -> bytes:
        self.graph.outputs = list(outputs)
        return pack(self.model)

    def record(
        self, outputs: Sequence[int], oracle: Oracle = "tflm", tolerance: float = 0
    ) -> list[Array]:
        """Writes the case with the oracle's outputs, and returns them."""
        model = self.serialize(outputs)
        return write_case(self.name, self.note, model, self.inputs, oracle, tolerance)

    def expect(self, outputs: Sequence[int], values: Sequence[Array], tolerance: float = 0) -> None:
        """Writes a case that no interpreter gets right, with `values` computed as its note says."""
        model = self.serialize(outputs)
        write_answers(self.name, self.note, model, self.inputs, values, "computed", tolerance)

    def refuse(self, outputs: Sequence[int], mentions: Sequence[str]) -> None:
        """Writes a case that must be refused, in a message that has each of `mentions`."""
        about = {"refuse": self.note, "mentions": list(mentions)}
        start_case(self.name, self.serialize(outputs), about)
