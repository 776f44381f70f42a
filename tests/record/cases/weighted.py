"""The convolution family in each combination of types, and the passes that rewrite it."""

from collections.abc import Sequence

import numpy as np

from build import RELU, RELU6, SAME, VALID, Case, Shape, type_code
from record import Oracle, run

INPUT_SCALE = {"int8": 0.05, "int16": 0.0002}
WEIGHT_SCALE = 0.01


class Layers(Case):
    """A case with one type of values, whose scales keep the outputs in range."""

    def __init__(self, name: str, note: str, dtype: str = "int8", bias: str = "int32") -> None:
        super().__init__(f"weighted/{name}", note, samples=2)
        self.dtype = dtype
        self.bias_type = "float32" if dtype == "float32" else bias
        self.scale = INPUT_SCALE.get(dtype)
        self.zero_point = 9 if dtype == "int8" else 0
        self.results: list[int] = []

    def values(self, *shape: int) -> int:
        return self.input(self.dtype, shape, self.scale, self.zero_point)

    def blank(self, shape: Shape, gain: float = 1) -> int:
        return self.tensor(self.dtype, shape, self.scale and self.scale * gain, self.zero_point)

    def filters(self, shape: Shape, axis: int = 0, int4: bool = False) -> list[int]:
        """Constant weights with a scale for each output channel, and their bias."""
        channels = shape[axis]
        if self.scale is None:
            return [self.constant(self.random("float32", part)) for part in (shape, [channels])]
        scales = self.random("float32", [channels], (0.5, 1)) * WEIGHT_SCALE
        if int4:
            scales *= 16
            packed = self.random("int8", [(int(np.prod(shape)) + 1) // 2])
            weights = self.constant(packed, scales, axis=axis)
            self.graph.tensors[weights].type = type_code("int4")
            self.graph.tensors[weights].shape = list(shape)
        else:
            weights = self.constant(self.random("int8", shape), scales, axis=axis)
        bias = self.random(self.bias_type, [channels], (-500, 500) if int4 else (-9000, 9000))
        return [weights, self.constant(bias, scales * self.scale)]

    def layer(
        self, name: str, inputs: Sequence[int], shape: Shape, options: str, **fields: object
    ) -> int:
        """Adds an operator whose result is one of the model's outputs."""
        self.results.append(self.blank(shape, gain=4))
        self.op(name, inputs, self.results[-1:], options, **fields)
        return self.results[-1]

    def conv(self, inputs: Sequence[int], shape: Shape, stride: int = 1, **fields: object) -> int:
        fields |= {"strideW": stride, "strideH": stride}
        return self.layer("CONV_2D", inputs, shape, "Conv2DOptions", **fields)

    def depthwise(
        self, inputs: Sequence[int], shape: Shape, stride: int = 1, **fields: object
    ) -> int:
        fields = {"strideW": stride, "strideH": stride, "depthMultiplier": 1} | fields
        return self.layer("DEPTHWISE_CONV_2D", inputs, shape, "DepthwiseConv2DOptions", **fields)

    def dense(self, inputs: Sequence[int], shape: Shape, **fields: object) -> int:
        return self.layer("FULLY_CONNECTED", inputs, shape, "FullyConnectedOptions", **fields)

    def moved(self, name: str, x: int, arguments: Sequence[object], shape: Shape) -> int:
        """Adds an operator that keeps the quantization of `x` and takes constant arguments."""
        y = self.blank(shape)
        self.graph.tensors[y].quantization = self.graph.tensors[x].quantization
        self.op(name, [x, *(self.constant(np.array(a, np.int32)) for a in arguments)], [y])
        return y

    def finish(self, oracle: Oracle = "tflm") -> None:
        self.record(self.results, oracle)


def family(name: str, dtype: str, bias: str = "int32", int4: bool = False) -> None:
    case = Layers(
        f"family-{name}", "groups, dilation, multipliers and rows, in odd sizes", dtype, bias
    )
    x = case.values(2, 4, 3, 6)
    case.conv([x, *case.filters([10, 3, 3, 3], int4=int4)], [2, 2, 2, 10], stride=2)
    dilated = {"dilationHFactor": 2, "dilationWFactor": 2, "fusedActivationFunction": RELU6}
    case.conv([x, *case.filters([3, 2, 2, 6], int4=int4)], [2, 4, 3, 3], 1, **dilated)
    if bias != "int32" or dtype != "int16":  # TFLM reads every int16 depthwise bias as int64.
        case.depthwise([x, *case.filters([1, 3, 1, 18], 3, int4)], [2, 4, 3, 18], depthMultiplier=3)
    if not int4:  # TFLM has no dense layer with int4 weights and a scale for each channel.
        case.dense([x, *case.filters([11, 18])], [8, 11], fusedActivationFunction=RELU)
    if dtype == "int16":
        weights = case.filters([3, 1, 1, 6])[0]
        case.conv([x, weights], [2, 4, 3, 3], quantizedBiasType=type_code(bias))
    case.finish()


def run_time_weights(dtype: str) -> None:
    case = Layers(f"run-time-weights-{dtype}", "weights and biases that are inputs", dtype)
    x = case.values(1, 3, 3, 4)
    scale = case.scale and WEIGHT_SCALE
    bias_range = (-2, 2) if dtype == "float32" else (-9000, 9000)
    bias_scale = case.scale and case.scale * WEIGHT_SCALE
    bias = case.input(case.bias_type, [4], bias_scale, within=bias_range)
    case.conv([x, case.input(dtype, [4, 2, 2, 4], scale), bias], [1, 3, 3, 4])
    case.depthwise([x, case.input(dtype, [1, 2, 2, 4], scale), bias], [1, 3, 3, 4])
    case.dense([x, case.input(dtype, [4, 12], scale, zero_point=-20), bias], [3, 4])
    if dtype == "int8":
        for zero_point in (1, -90):
            weights = case.constant(case.random("int8", [5, 36], (-100, 100)), 0.003, zero_point)
            case.dense([x, weights], [1, 5])
    case.finish()


def transposed(dtype: str, bias: str = "int32") -> None:
    suffix = f"{dtype}-{bias}-bias" if dtype == "int16" else dtype
    case = Layers(f"transpose-conv-{suffix}", "filters above and below the stride", dtype, bias)
    x = case.values(2, 3, 2, 3)
    for kernel, stride, padding, size in [
        ((4, 4), (2, 2), SAME, (6, 4)),
        ((3, 5), (2, 3), SAME, (5, 5)),
        ((1, 2), (3, 3), VALID, (9, 6)),
        ((3, 2), (1, 1), VALID, (5, 3)),
        ((3, 3), (2, 1), VALID, (8, 4)),
    ]:
        weights, biases = case.filters([2, *kernel, 3])
        shape = [2, *size, 2]
        inputs = [case.constant(shape), weights, x] + [biases] * (kernel != (3, 2))
        activation = RELU if kernel == (4, 4) else 0
        fields = {"strideH": stride[0], "strideW": stride[1], "fusedActivationFunction": activation}
        case.layer(
            "TRANSPOSE_CONV", inputs, shape, "TransposeConvOptions", padding=padding, **fields
        )
    case.finish()


def matmul(dtype: str) -> None:
    case = Layers(f"batch-matmul-{dtype}", "adjoints, broadcasts and constant sides", dtype)
    scale = {"int8": WEIGHT_SCALE, "int16": WEIGHT_SCALE / 256}.get(dtype)
    x = case.values(2, 1, 3, 4)

    def constant(shape: Shape, zero_point: int = 0) -> int:
        return case.constant(case.random(dtype, shape), scale, zero_point)

    variants: list[tuple[int, list[int], dict[str, object]]] = [
        (case.input(dtype, [3, 4, 2], scale, -case.zero_point), [2, 3, 3, 2], {}),
        (case.input(dtype, [2, 1, 2, 3], scale), [2, 1, 4, 2], {"adjX": True, "adjY": True}),
        (constant([4, 5]), [2, 1, 3, 5], {}),
        (constant([5, 4], case.zero_point), [2, 1, 3, 5], {"adjY": True}),
        (constant([2, 2, 4, 3]), [2, 2, 3, 3], {}),
    ]
    for right, shape, adjoints in variants:
        case.layer("BATCH_MATMUL", [x, right], shape, "BatchMatMulOptions", **adjoints)
    case.finish()


def merged_pads(dtype: str) -> None:
    case = Layers(f"pad-merged-{dtype}", "PAD before convolutions, narrow and wide", dtype)
    x = case.values(1, 5, 6, 4)
    even = case.moved("PAD", x, [[[0, 0], [1, 1], [1, 1], [0, 0]]], [1, 7, 8, 4])
    case.conv([even, *case.filters([4, 3, 3, 4])], [1, 3, 3, 4], 2, padding=VALID)
    case.depthwise([even, *case.filters([1, 3, 3, 4], 3)], [1, 3, 3, 4], 2, padding=VALID)
    case.depthwise([even, *case.filters([1, 5, 5, 4], 3)], [1, 7, 8, 4], padding=SAME)
    uneven = case.moved("PAD", x, [[[0, 0], [2, 0], [0, 2], [0, 0]]], [1, 7, 8, 4])
    case.conv([uneven, *case.filters([4, 3, 3, 4])], [1, 5, 6, 4], padding=VALID)
    case.depthwise([uneven, *case.filters([1, 3, 3, 4], 3)], [1, 5, 6, 4], padding=VALID)
    case.conv([uneven, *case.filters([4, 1, 1, 4])], [1, 7, 8, 4], padding=VALID)
    case.finish()


def dilation_chain() -> None:
    case = Layers("dilation-chain", "2-D dilation through SPACE_TO_BATCH_ND, with crops")
    x = case.values(1, 7, 5, 4)
    for kind in ("conv", "depthwise"):
        spread = case.moved("SPACE_TO_BATCH_ND", x, [[2, 3], [[2, 3], [3, 4]]], [6, 6, 4, 4])
        if kind == "conv":
            case.conv([spread, *case.filters([4, 3, 3, 4])], [6, 4, 2, 4], padding=VALID)
        else:
            case.depthwise([spread, *case.filters([1, 3, 3, 4], 3)], [6, 4, 2, 4], padding=VALID)
        arguments = [[2, 3], [[0, 1], [0, 1]]]
        case.results[-1] = case.moved(
            "BATCH_TO_SPACE_ND", case.results[-1], arguments, [1, 7, 5, 4]
        )
    case.finish("litert-reference")


def zero_scales() -> None:
    case = Layers("zero-scales", "a channel and a constant of zeros have scale 0")
    values = case.random("int8", [3, 1, 1, 4])
    values[1] = 0
    x, weights = case.values(1, 2, 3, 4), case.constant(values, [0.01, 0, 0.007])
    case.conv([x, weights], [1, 2, 3, 3])
    zeros = case.constant(np.zeros(4, np.int8), 0)
    for name in ("MUL", "PRELU"):
        case.layer(name, [x, zeros], [1, 2, 3, 4], "")
    case.finish()


def conv_3d() -> None:
    """No interpreter has an int8 CONV_3D. With its planes as channels it is a CONV_2D."""
    note = "strides 2x1x2, SAME and ReLU; TFLM's result for a CONV_2D over each stack of planes"
    layers, twin = Layers("conv-3d-int8", note), Layers("conv-3d-int8", note)
    x = layers.values(1, 5, 4, 5, 2)
    weights = layers.random("int8", [3, 2, 3, 2, 4])
    scales = layers.random("float32", [4], (0.5, 1)) * WEIGHT_SCALE
    bias = layers.random("int32", [4], (-9000, 9000)), scales * INPUT_SCALE["int8"]
    fields = {"padding": SAME, "fusedActivationFunction": RELU, "strideH": 1, "strideW": 2}
    inputs = [x, layers.constant(weights, scales, axis=4), layers.constant(*bias)]
    y = layers.layer("CONV_3D", inputs, [1, 3, 4, 3, 4], "Conv3DOptions", strideD=2, **fields)

    sides = [(0, 0), (1, 1), (0, 0), (0, 0), (0, 0)]
    planes = np.pad(layers.inputs[0][:, 0], sides, constant_values=layers.zero_point)
    stacks = np.concatenate([planes[:, tap : tap + 5 : 2] for tap in range(3)], axis=-1)
    inputs = [
        twin.input("int8", stacks.shape[1:], twin.scale, twin.zero_point, values=stacks),
        twin.constant(weights.transpose(4, 1, 2, 0, 3).reshape(4, 2, 3, 6), scales),
        twin.constant(*bias),
    ]
    twin.layer("CONV_2D", inputs, [3, 4, 3, 4], "Conv2DOptions", **fields)
    layers.expect([y], [run(twin.serialize(twin.results), twin.inputs)[0][:, np.newaxis]])


def refusals() -> None:
    case = Case("weighted/refuse-uint8-model", "a convolution in the old all-uint8 scheme")
    x, y = case.input("uint8", [1, 2, 2, 1], 0.1, 128), case.tensor("uint8", [1, 2, 2, 1], 0.1, 128)
    weights = case.constant(case.random("uint8", [1, 1, 1, 1]), 0.1, 120)
    case.op("CONV_2D", [x, weights], [y], "Conv2DOptions", strideW=1, strideH=1)
    case.refuse([y], ["CONV_2D", "uint8", "TFLITE_BUILTINS_INT8"])

    layers = Layers("refuse-weight-zero-point", "a convolution's weights have a zero point")
    weights = layers.constant(layers.random("int8", [1, 1, 1, 1]), 0.1, 3)
    y = layers.conv([layers.values(1, 2, 2, 1), weights], [1, 2, 2, 1])
    layers.refuse([y], ["CONV_2D", "zero point"])

    layers = Layers("refuse-shuffled-weights", "a dense layer's weights are shuffled")
    y = layers.dense([layers.values(1, 16), *layers.filters([4, 16])], [1, 4], weightsFormat=1)
    layers.refuse([y], ["FULLY_CONNECTED", "weights_format"])


if __name__ == "__main__":
    family("float32", "float32")
    family("int16-int32-bias", "int16")
    family("int16-int64-bias", "int16", "int64")
    family("int4", "int8", int4=True)
    for values in ("int8", "float32"):
        run_time_weights(values)
        transposed(values)
        merged_pads(values)
    transposed("int16", "int64")
    transposed("int16", "int16")
    for values in ("int8", "int16", "float32"):
        matmul(values)
    dilation_chain()
    zero_scales()
    conv_3d()
    refusals()
