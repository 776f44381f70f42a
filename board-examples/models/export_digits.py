"""Writes the tensors of digits.tflite as Rust, for the example that calls kernels by hand."""

import textwrap
from pathlib import Path
from typing import Any

from ai_edge_litert.interpreter import Interpreter

HERE = Path(__file__).parent
OUTPUT = HERE.parent / "mps2-an386/src/bin/by-hand/tensors.rs"
# Each tensor's name here, and its index in the file.
ACTIVATIONS = {"IMAGE": 0, "EDGES": 8, "SHAPES": 9, "POOLED": 10, "LOGITS": 12, "SCORES": 13}
WEIGHTS = {"FIRST": (7, 6), "SECOND": (5, 4), "LAST": (3, 2)}

HEADER = """//! The tensors of digits.tflite, written by `models/export_digits.py`.
#![allow(clippy::excessive_precision)]

use dunnock_core::{Affine, DType, Quantization, TensorInfo, View};
use dunnock_kernels::checked;

const fn int8(shape: &'static [usize], scale: f32, zero_point: i32) -> TensorInfo<'static> {
    let quantization = Quantization::PerTensor(Affine::new(scale, zero_point));
    TensorInfo::new("", DType::Int8, shape).quantized(quantization)
}

const fn weights(shape: &'static [usize], channels: &'static [Affine]) -> TensorInfo<'static> {
    TensorInfo::new("", DType::Int8, shape).quantized(Quantization::PerAxis { axis: 0, channels })
}
"""


def listed(items: list[Any]) -> str:
    """The items in brackets, in lines that fit."""
    text = ", ".join(str(item).replace(" ", "~") for item in items) + ","
    return "[\n" + textwrap.indent(textwrap.fill(text, 96), "    ").replace("~", " ") + "\n]"


def main() -> None:
    interpreter = Interpreter(model_path=str(HERE / "digits.tflite"))
    details = interpreter.get_tensor_details()
    lines = [HEADER]
    for name, index in ACTIVATIONS.items():
        shape, (scale, zero) = details[index]["shape"].tolist(), details[index]["quantization"]
        lines.append(f"pub const {name}: TensorInfo = int8(&{shape}, {scale:.9g}, {zero});")
    for name, (weights, bias) in WEIGHTS.items():
        scales = details[weights]["quantization_parameters"]["scales"]
        channels = listed([f"Affine::new({scale:.9g}, 0)" for scale in scales])
        info = f"weights(&{details[weights]['shape'].tolist()}, &{channels})"
        values = listed(interpreter.get_tensor(weights).ravel().tolist())
        biases = interpreter.get_tensor(bias).tolist()
        lines += [
            "\n#[rustfmt::skip]",
            f"const {name}_INFO: TensorInfo = {info};",
            "#[rustfmt::skip]",
            f"pub const {name}: View<i8> = checked!(View::new(&{name}_INFO, &{values}));",
            "#[rustfmt::skip]",
            f"pub const {name}_BIAS: [i32; {len(biases)}] = {listed(biases)};",
        ]
    OUTPUT.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
