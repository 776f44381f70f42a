"""Operators on types that converters seldom give them, most of which TFLM lacks."""

import numpy as np

from build import RELU6, Case, type_code
from cases.arithmetic import COMPARISONS, Family
from record import Array, Oracle

LITERT: Oracle = "litert-reference"


def family(name: str, note: str, dtype: str) -> Family:
    return Family(f"types/{name}", note, dtype, samples=3)


def reals(case: Case, index: int) -> Array:
    """The real values of an input's samples."""
    known = case.graph.tensors[case.graph.inputs[index]].quantization
    centred: Array = case.inputs[index].astype(np.float64) - known.zeroPoint[0]
    return centred * float(known.scale[0])


def positions(case: Family, x: int) -> None:
    """ARG_MAX along the middle axis and ARG_MIN along the last, of a [2, 5, 6] tensor."""
    for name, axis, shape, dtype in (("Max", 1, [2, 6], "int32"), ("Min", 2, [2, 5], "int64")):
        inputs, output = [x, case.constant([axis])], case.tensor(dtype, shape)
        options = f"Arg{name}Options"
        case.give(f"ARG_{name.upper()}", inputs, output, options, outputType=type_code(dtype))


def extremes() -> None:
    for dtype, scale, zero_point in (("int16", 1e-4, 0), ("int32", None, 0), ("uint8", 0.02, 99)):
        case = family(f"{dtype}-extremes", "the greatest and least along axes", dtype)
        x = case.input(dtype, [2, 5, 6], scale, zero_point)
        case.reduce("REDUCE_MAX", x, [0, 2], None)
        case.reduce("REDUCE_MIN", x, [1], None)
        if dtype != "int16":
            positions(case, x)
        case.record(case.results, LITERT)

    case = family("int16-arg-max-min", "the first of equal values wins, as in numpy", "int16")
    values = case.rng.choice([-32768, -257, -1, 0, 255, 256, 32767], [case.samples, 2, 5, 6])
    positions(case, case.input("int16", [2, 5, 6], 1e-4, values=values))
    case.expect(case.results, [values.argmax(2).astype(np.int32), values.argmin(3)])


def comparisons() -> None:
    case = family("uint8-maximum-minimum", "values on both sides of 128", "uint8")
    x, y = (case.input("uint8", shape, 0.02, 99) for shape in ([4, 5], [5]))
    for name in ("MAXIMUM", "MINIMUM"):
        case.give(name, [x, y], case.alike(x, [4, 5]))
    case.record(case.results, LITERT)

    case = family("uint8-comparisons", "numpy's, as LiteRT aborts without a scale", "uint8")
    x, y = (case.input("uint8", shape, within=(123, 132)) for shape in ([4, 5], [1, 5]))
    for name in COMPARISONS:
        case.give(name, [x, y], case.tensor("bool", [4, 5]))
    case.expect(case.results, [getattr(np, name.lower())(*case.inputs) for name in COMPARISONS])

    note = "numpy's comparisons of real values, many closer than the 1/256 that LiteRT tells apart"
    case = family("int16-comparisons", note, "int16")
    x = case.input("int16", [4, 5], 2**-14, within=(-6, 6))
    others = [
        case.input("int16", [4, 5], scale, within=(-3, 3)) for scale in (2**-14, 2**-13, 1e-4)
    ]
    values = []
    for name in COMPARISONS:
        for index, y in enumerate(others, 1):
            case.give(name, [x, y], case.tensor("bool", [4, 5]))
            values.append(getattr(np, name.lower())(reals(case, 0), reals(case, index)))
    case.expect(case.results, values)

    case = family("bool-not-equal", "NOT_EQUAL with a broadcast", "bool")
    case.apply("NOT_EQUAL", [case.input("bool", [3, 8]), case.input("bool", [8])], 0)
    case.record(case.results)


def int16_arithmetic() -> None:
    case = family("int16-div", "DIV with both inputs broadcast, and with ReLU6", "int16")
    x, divisor = case.operand([2, 1, 7]), case.operand([3, 7], positive=True)
    negative = case.input("int16", [3, 1], 7e-5, within=(-32768, -3000))
    case.apply("DIV", [x, divisor], 8, "DivOptions", fusedActivationFunction=RELU6)
    case.apply("DIV", [x, negative], 6, "DivOptions")
    case.record(case.results, LITERT)

    case = family("int16-relu-to-1", "numpy's clamps of the real values, rounded", "int16")
    x, scale = case.operand([96], 2), np.float32(3.7e-5)
    values = []
    for name, least in (("RELU_0_TO_1", 0), ("RELU_N1_TO_1", -1)):
        case.give(name, [x], case.tensor("int16", [96], float(scale)))
        values.append(np.round(reals(case, 0).clip(least, 1) / float(scale)).astype(np.int16))
    case.expect(case.results, values)


def int64_arithmetic() -> None:
    case = family("int64-arithmetic", "numpy's results, which need more than 32 bits", "int64")
    wide = case.input("int64", [3, 5], within=(-(2**62), 2**62))
    narrow = case.input("int64", [3, 5], within=(-(2**30), 2**30))
    base = case.input("int64", [3, 1], within=(-9, 9))
    divisors, exponents = np.array([3, -2, 1, -(2**40), 2**33 + 1]), np.array([0, 1, 2, 13, 19])
    case.apply("ABS", [wide], 0)
    case.apply("DIV", [wide, case.constant(divisors)], 0, "DivOptions")
    case.apply("FLOOR_DIV", [wide, case.constant(divisors)], 0)
    case.apply("POW", [base, case.constant(exponents)], 0)
    case.apply("SQUARED_DIFFERENCE", [narrow, base], 0)
    a, b, c = case.inputs
    towards_zero = (a - np.fmod(a, divisors)) // divisors
    case.expect(case.results, [abs(a), towards_zero, a // divisors, c**exponents, (b - c) ** 2])

    case = family("int64-shapes", "RANGE and BROADCAST_ARGS, added to an input", "int64")
    bounds = [case.constant(np.int64(bound)) for bound in (2**34, -(2**33), -(2**33) - 5)]
    shapes = [case.constant(np.array(shape)) for shape in ([2, 1, 3], [5, 1])]
    x = case.operand([3], 9)
    for name, inputs in (("RANGE", bounds), ("BROADCAST_ARGS", shapes)):
        case.give(name, inputs, case.tensor("int64", [3]))
        case.apply("ADD", [x, case.results[-1]], 0, "AddOptions")
    case.record(case.results, LITERT)


def retyped(case: Case, data: Array, dtype: str, count: int, scale: float | None = None) -> int:
    """A constant of a type that numpy lacks."""
    index = case.constant(data, scale)
    case.graph.tensors[index].type, case.graph.tensors[index].shape = type_code(dtype), [count]
    return index


def dequantizations() -> None:
    case = family("int4-dequantize", "an odd number of constants, added to an input", "float32")
    packed = retyped(case, case.random("int8", [12]), "int4", 23, 0.13)
    case.give("DEQUANTIZE", [packed], case.tensor("float32", [23]))
    case.apply("ADD", [case.operand([23]), case.results[0]], 0, "AddOptions")
    case.record(case.results, LITERT)

    note = "numpy's real values of an int32 input and of bfloat16 constants"
    case = family("int32-bfloat16-dequantize", note, "float32")
    words = case.input("int32", [20], 3e-6, 50, (-(10**6), 10**6))
    halves = (case.random("float32", [20]).view(np.uint32) >> 16).astype(np.uint16)
    for x in (words, retyped(case, halves, "bfloat16", 20)):
        case.give("DEQUANTIZE", [x], case.tensor("float32", [20]))
    widened = np.tile((halves.astype(np.uint32) << 16).view(np.float32), (case.samples, 1))
    case.expect(case.results, [reals(case, 0).astype(np.float32), widened])


def reshapes() -> None:
    case = family("uint64-reshape", "numpy's, of values that need all 64 bits", "uint64")
    values = case.rng.integers(2**64, size=[case.samples, 2, 3], dtype=np.uint64)
    x = case.input("uint64", [2, 3], values=values)
    case.give("RESHAPE", [x, case.constant([3, 2])], case.tensor("uint64", [3, 2]))
    case.expect(case.results, [values.reshape(case.samples, 3, 2)])


if __name__ == "__main__":
    extremes()
    comparisons()
    int16_arithmetic()
    int64_arithmetic()
    dequantizations()
    reshapes()
