//! A call of the user's function, as the source of a layer.

use std::ops::Range;

use dunnock_core::Fault;
use dunnock_kernels::base::{Layer, Operands};

use crate::ir::control::Custom;
use crate::ir::{Site, Tensor};
use crate::task::{Cost, Kernel, Literal, Lowering, Markers, Task, element, plain};

pub fn lower(op: &Custom, site: Site<'_>, lowering: &mut Lowering) {
    let (inputs, mut arguments): (Vec<_>, Vec<_>) = describe("input", site.inputs()).unzip();
    let (outputs, results): (Vec<_>, Vec<_>) = describe("output", site.outputs()).unzip();
    arguments.extend(results);
    if op.untyped {
        arguments = vec!["tensors".into()];
    }
    arguments.push(format!("&{}", plain(&op.options[..])));
    let call = Call(format!(
        "kernels::general::control::custom::Custom {{ inputs: &[{}], outputs: &[{}], call: |tensors| {}({}) }}",
        inputs.join(", "),
        outputs.join(", "),
        op.function,
        arguments.join(", ")
    ));
    let elements: usize = site.inputs().chain(site.outputs()).map(Tensor::elements).sum();
    let mut task = Task::new(call, 1, Cost::per_unit(10.0 * elements as f64));
    task.inputs.extend(site.inputs().map(|input| lowering.view(input).whole()));
    task.outputs.extend(site.outputs().map(|output| lowering.view(output).whole()));
    lowering.push(task);
}

/// For each tensor, an expression for its descriptor and one for its typed view.
fn describe<'a>(
    side: &str,
    tensors: impl Iterator<Item = &'a Tensor>,
) -> impl Iterator<Item = (String, String)> {
    tensors.enumerate().map(move |(index, tensor)| {
        (descriptor(tensor), format!("tensors.{side}::<{}>({index})?", element(tensor.dtype)))
    })
}

fn descriptor(tensor: &Tensor) -> String {
    let (name, dtype, shape) = (&tensor.name, plain(&tensor.dtype), plain(&tensor.shape[..]));
    let quantization = match &*tensor.quantization {
        [] => String::new(),
        [affine] => format!(".quantized(::dunnock::Quantization::PerTensor({}))", plain(affine)),
        channels => format!(
            ".quantized(::dunnock::Quantization::PerAxis {{ axis: {}, channels: &{} }})",
            tensor.quantized_axis,
            plain(channels)
        ),
    };
    format!("::dunnock::TensorInfo::new({name:?}, {dtype}, &{shape}){quantization}")
}

/// The source of a layer whose function exists only in the user's firmware, so the host cannot run it.
struct Call(String);

impl Layer for Call {
    fn run(&self, _: Range<usize>, _: &mut Operands<'_>) -> Result<(), Fault> {
        Err(Fault::Domain)
    }
}

impl Kernel for Call {
    fn name(&self) -> &'static str {
        "custom::Custom"
    }
}

impl Literal for Call {
    fn literal(&self, _: &mut Markers) -> String {
        self.0.clone()
    }
}
