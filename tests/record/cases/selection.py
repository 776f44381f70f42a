"""Operators that select, scatter or expand values, which TFLM lacks."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from build import SAME, VALID, Case


def top(dtype: str) -> None:
    case = Case(f"ops/top-k-{dtype}", "the three greatest of each row, with ties")
    scale = 0.1 if dtype in ("int8", "int16", "uint8") else None
    x = case.input(dtype, [2, 9], scale, within=(0, 6))
    outputs = [case.tensor(dtype, [2, 3], scale), case.tensor("int32", [2, 3])]
    case.op("TOPK_V2", [x, case.constant(3)], outputs)
    case.record(outputs, "litert-reference")


def scatter(dtype: str) -> None:
    case = Case(f"ops/scatter-nd-{dtype}", "rows that are written twice are added")
    indices = case.input("int32", [5, 2], within=(0, 1))
    updates, y = case.input(dtype, [5, 3], within=(-9, 9)), case.tensor(dtype, [2, 3, 3])
    case.op("SCATTER_ND", [indices, updates, case.constant([2, 3, 3])], [y])
    case.record([y], "litert-reference")


def suppression(name: str, sigma: float) -> None:
    case = Case(f"ops/non-max-suppression-{name}", "corners in any order, and spare slots")
    boxes = case.input("float32", [20, 4], within=(0, 1))
    scores = case.input("float32", [20], within=(0, 1))
    options = [case.constant(value) for value in (14, 0.4, 0.35, sigma)]
    outputs = [case.tensor("int32", [14]), case.tensor("float32", [14]), case.tensor("int32", [])]
    case.op("NON_MAX_SUPPRESSION_V5", [boxes, scores, *options], outputs)
    case.record(outputs, "litert-reference", 1e-6)


def composite() -> None:
    case = Case("control/composite", "the square of a difference, as a decomposition")
    x, y = (case.input("float32", [2, 3]) for _ in range(2))
    body = case.subgraph()
    a, b, difference, square = (body.tensor("float32", [2, 3]) for _ in range(4))
    body.op("SUB", [a, b], [difference])
    body.op("MUL", [difference, difference], [square])
    z = case.tensor("float32", [2, 3])
    index = body.connect([a, b], [square])
    options = {"decompositionSubgraphIndex": index}
    case.op("STABLEHLO_COMPOSITE", [x, y], [z], "StableHLOCompositeOptions", **options)
    case.expect([z], [(case.inputs[0] - case.inputs[1]) ** 2])


def blocks() -> None:
    case = Case("ops/densify-blocks", "a matrix in blocks of 2 by 2, of which half are stored")
    values = case.random("float32", [3, 2, 2])
    stored = case.constant(values)
    rows = schema.DimensionMetadataT(
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Uint16Vector,
        arraySegments=schema.Uint16VectorT([0, 2, 3]),
        arrayIndicesType=schema.SparseIndexVector.Uint8Vector,
        arrayIndices=schema.Uint8VectorT([0, 2, 1]),
    )
    pair = schema.DimensionMetadataT(denseSize=2)
    tensor = case.graph.tensors[stored]
    tensor.shape = [4, 6]
    tensor.sparsity = schema.SparsityParametersT([0, 1, 2, 3], [0, 1], [pair, rows, pair, pair])
    x = case.input("float32", [4, 6])
    dense, y = (case.tensor("float32", [4, 6]) for _ in range(2))
    case.op("DENSIFY", [stored], [dense])
    case.op("ADD", [x, dense], [y])
    case.record([y], "litert-reference")


def hybrid() -> None:
    case = Case("types/hybrid-depthwise", "one tap for each channel, worked out in float32")
    x = case.input("float32", [1, 2, 3, 4])
    weights, scales = case.random("int8", [1, 1, 1, 4], (-127, 127)), [0.01, 0.02, 0.005, 0.03]
    bias, y = case.random("float32", [4]), case.tensor("float32", [1, 2, 3, 4])
    inputs = [x, case.constant(weights, scales, axis=3), case.constant(bias)]
    options = {"padding": SAME, "strideW": 1, "strideH": 1, "depthMultiplier": 1}
    case.op("DEPTHWISE_CONV_2D", inputs, [y], "DepthwiseConv2DOptions", **options)
    case.expect([y], [case.inputs[0] * weights * np.array(scales, np.float32) + bias], 1e-6)


def shape_as_input() -> None:
    case = Case("ops/transpose-conv-shape-input", "the output's shape is an input of the model")
    shape = case.input("int32", [4], values=[[1, 4, 4, 2]] * 3)
    x, y = case.input("float32", [1, 2, 2, 3]), case.tensor("float32", [1, 4, 4, 2])
    weights = case.constant(case.random("float32", [2, 2, 2, 3]))
    options = {"padding": VALID, "strideW": 2, "strideH": 2}
    case.op("TRANSPOSE_CONV", [shape, weights, x], [y], "TransposeConvOptions", **options)
    case.record([y], tolerance=1e-5)


if __name__ == "__main__":
    for dtype in ("int8", "int16", "int32", "int64", "uint8", "float32"):
        top(dtype)
    for dtype in ("int32", "int64", "float32"):
        scatter(dtype)
    suppression("hard", 0.0)
    suppression("soft", 0.3)
    composite()
    blocks()
    hybrid()
    shape_as_input()
