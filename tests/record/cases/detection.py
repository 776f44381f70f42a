"""TFLite_Detection_PostProcess, as detection models really have it."""

import numpy as np

from build import Case
from record import Oracle, run

ANCHORS = 60
DEFAULTS = {
    "max_detections": 6,
    "max_classes_per_detection": 1,
    "num_classes": 3,
    "nms_score_threshold": 0.3,
    "nms_iou_threshold": 0.3,
    "y_scale": 10.0,
    "x_scale": 10.0,
    "h_scale": 5.0,
    "w_scale": 5.0,
}


def detection(
    name: str,
    note: str,
    oracle: Oracle,
    dtype: str = "float32",
    coordinates: int = 4,
    scores: int = 4,
    **options: object,
) -> None:
    """Under LiteRT the outputs have no declared shapes, as the converter leaves them."""
    case = Case(f"ops/detection-{name}", note)
    anchors = case.random("float32", [ANCHORS, 4], (0.2, 0.7))
    shapes = [1, ANCHORS, coordinates], [1, ANCHORS, scores]
    if dtype == "float32":
        inputs = [case.input(dtype, shapes[0]), case.input(dtype, shapes[1], within=(0, 1))]
        inputs.append(case.constant(anchors))
    elif dtype == "uint8":
        inputs = [case.input(dtype, shapes[0], 0.02, 120), case.input(dtype, shapes[1], 1 / 256)]
        inputs.append(case.constant((anchors * 256).astype(np.uint8), 1 / 256))
    else:
        # So few scores that most of them tie.
        integers = [case.input(dtype, shapes[0], 0.02, 5)]
        integers.append(case.input(dtype, shapes[1], 0.2, -128, within=(-128, -124)))
        inputs = [*[case.tensor("float32", shape) for shape in shapes], case.constant(anchors)]
        for quantized, real in zip(integers, inputs, strict=False):
            case.op("DEQUANTIZE", [quantized], [real])

    merged = DEFAULTS | options
    slots = merged["max_detections"]
    assert isinstance(slots, int)
    declared = [[1, slots, 4], [1, slots], [1, slots], [1]]
    outputs = [case.tensor("float32", shape if oracle == "tflm" else []) for shape in declared]
    case.custom_op("TFLite_Detection_PostProcess", inputs, outputs, **merged)
    case.record(outputs, oracle, tolerance=1e-6)


def quantized_int8() -> None:
    """No interpreter takes int8, so LiteRT gets the same real values as uint8."""

    def build(dtype: str, offset: int) -> tuple[Case, list[int]]:
        case = Case("ops/detection-int8", "int8 throughout; LiteRT's result for the same in uint8")
        boxes, scores = (case.random("int8", [case.samples, ANCHORS, 4]) for _ in range(2))
        anchors = case.random("int8", [ANCHORS, 4], (-77, 51))
        boxes, scores, anchors = (
            (array.astype(int) + offset).astype(dtype) for array in (boxes, scores, anchors)
        )
        inputs = [
            case.input(dtype, [1, ANCHORS, 4], 0.02, offset - 8, values=boxes),
            case.input(dtype, [1, ANCHORS, 4], 1 / 256, offset - 128, values=scores),
            case.constant(anchors, 1 / 256, offset - 128),
        ]
        outputs = [case.tensor("float32", []) for _ in range(4)]
        case.custom_op("TFLite_Detection_PostProcess", inputs, outputs, **DEFAULTS)
        return case, outputs

    (case, outputs), (twin, _) = build("int8", 0), build("uint8", 128)
    case.expect(outputs, run(twin.serialize(outputs), twin.inputs, "litert-reference"), 1e-6)


def main() -> None:
    litert: Oracle = "litert-reference"
    detection("undeclared-shapes", "outputs without shapes; key points", litert, coordinates=6)
    detection("two-classes-each", "two classes for each box", litert, max_classes_per_detection=2)
    detection("uint8", "uint8 encodings, scores and anchors", litert, "uint8")
    quantized_int8()
    detection("fast-ties", "equal scores, and no background class", "tflm", "int8", scores=3)
    regular: list[tuple[str, str, str, dict[str, object]]] = [
        ("ties", "equal scores across classes", "int8", {"max_detections": 14}),
        ("per-class", "each class reaches its limit", "float32", {"detections_per_class": 2}),
        ("displaced", "later classes displace earlier ones", "float32", {"max_detections": 5}),
        ("none", "no score passes", "float32", {"nms_score_threshold": 2.0}),
    ]
    for name, note, dtype, more in regular:
        options = {"use_regular_nms": True, "max_detections": 8, **more}
        detection(f"regular-{name}", f"regular NMS: {note}", "tflm", dtype, 4, 4, **options)


if __name__ == "__main__":
    main()
