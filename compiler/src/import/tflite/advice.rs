//! What to tell the users of TensorFlow's converter.

use super::file::Code;
use crate::base::{Problem, Topic};

const QUANTIZE_FULLY: &str = "Convert again with full integer quantization: set \
    `optimizations = [tf.lite.Optimize.DEFAULT]`, a `representative_dataset` and \
    `target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]`.";

/// The custom operators that hold what an accelerator's compiler made, by how their names start.
const ACCELERATORS: [&str; 6] =
    ["ethos-u", "edgetpu", "NeutronGraph", "NeutronOp", "XC_", "vsi-npu"];

/// Gives a problem the converter's own remedy, where it has one.
pub fn advise(problem: Problem) -> Problem {
    match problem.topic {
        Some(Topic::Quantization) => Problem { remedy: QUANTIZE_FULLY.to_owned(), ..problem },
        None => problem,
    }
}

/// Why an operator that has no reader cannot run.
pub fn unsupported(code: &Code) -> Problem {
    const FLEX: &str = "it is a TensorFlow operator, which needs the whole TensorFlow runtime";
    match code.name.as_str() {
        _ if !code.is_custom() => Problem::new(
            "this operator is not supported",
            "Express it with those in docs/operators.md, or move it into the firmware.",
        ),
        name if name.starts_with("FlexTensorList") => Problem::new(
            FLEX,
            "A recurrent layer needs it when a length is unknown: give the model's input a fixed \
             batch size and sequence length, and convert again without `SELECT_TF_OPS`.",
        ),
        name if name.starts_with("Flex") => Problem::new(
            FLEX,
            "Express it with builtin operators, and convert again without `SELECT_TF_OPS`.",
        ),
        name if ACCELERATORS.iter().any(|start| name.starts_with(start)) => Problem::new(
            "it holds layers that were compiled for an accelerator",
            "Use the file from before the accelerator's compiler rewrote it.",
        ),
        _ => Problem::new(
            "it is a custom operator without an implementation",
            "Map it to a Rust function with `Build::custom_op` in build.rs, or to a C function with \
             `dunnock export --custom-op`. The rest of the command line cannot call such a function.",
        ),
    }
}
