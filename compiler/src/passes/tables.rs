//! Replaces elementwise operators that all depend on one tensor of bytes with a single table.
//!
//! That covers activations that reach the file in pieces, such as `x * logistic(x)`, and a float
//! function between DEQUANTIZE and QUANTIZE. The table is exact, as it comes from running the
//! operators' own kernels on all 256 bytes.

use dunnock_core::DType;

use super::{counted, dead};
use crate::eval::Evaluation;
use crate::ir::elementwise::Table;
use crate::ir::{Graph, Node, Op, Tensor, TensorId};

/// A tensor whose every element is one function of the matching element of `source`.
#[derive(Clone)]
struct Function {
    source: TensorId,
    /// The element for each byte of the source.
    values: Vec<u8>,
}

pub fn merge(graph: &mut Graph) -> Option<String> {
    let links = graph.links();
    let mut functions: Vec<Option<Function>> = vec![None; graph.tensors.len()];
    for index in 0..graph.nodes.len() {
        let node = &graph.nodes[index];
        if !is_elementwise(node) {
            continue;
        }
        let output = node.outputs[0];
        let is_like = |&reader: &usize| {
            is_elementwise(&graph.nodes[reader]) && graph.nodes[reader].guard == node.guard
        };
        // A tensor that is needed anyway starts a new chain, so that its source can be freed.
        let continues = !links.is_output[output] && links.consumers[output].iter().all(is_like);
        let ends = graph[output].dtype.bits() == 8
            && node.inputs.iter().any(|&input| functions[input].is_some());
        let Some(function) =
            (continues || ends).then(|| compose(graph, node, &functions)).flatten()
        else {
            continue;
        };
        if ends && let Ok(bytes) = function.values.clone().try_into() {
            let table = Table { bytes, shape: graph[output].shape.clone() };
            graph.nodes[index] = node.beside(table, &[function.source], &[output]);
        }
        functions[output] = continues.then_some(function);
    }
    Some(format!(
        "Merged {} into lookup tables.",
        counted(dead::remove(graph), "elementwise operators")?
    ))
}

fn is_elementwise(node: &Node) -> bool {
    matches!(node.op, Op::Unary(_) | Op::Binary(_) | Op::Conversion(_) | Op::Table(_))
}

/// The node's output as a function, if its inputs are scalar constants and functions of one source.
fn compose(graph: &Graph, node: &Node, functions: &[Option<Function>]) -> Option<Function> {
    let (site, mut probe, mut source) = (graph.site(node), Graph::default(), None);
    let mut inputs = Vec::new();
    for input in site.inputs() {
        if input.is_constant() && input.elements() == 1 {
            inputs.push(probe.add(Tensor { shape: Vec::new(), ..input.clone() }));
            continue;
        }
        let function = functions[input.id].clone().or_else(|| identity(input))?;
        if *source.get_or_insert(function.source) != function.source || input.quantization.len() > 1
        {
            return None;
        }
        inputs.push(
            probe.add(Tensor { shape: vec![256], ..input.clone() }.holding(&function.values)),
        );
    }
    let output = probe.add(Tensor { shape: vec![256], ..site.output(0).clone() });
    let node = Node::new(&node.origin, node.op.clone(), &inputs, &[output]);
    // If some byte causes a fault, that has to wait for the byte to turn up.
    Some(Function {
        source: source?,
        values: Evaluation::new(probe.site(&node)).ok()?.run().ok()?.pop()?,
    })
}

fn identity(tensor: &Tensor) -> Option<Function> {
    let is_source = matches!(tensor.dtype, DType::Int8 | DType::Uint8) && !tensor.is_state();
    is_source.then(|| Function { source: tensor.id, values: (0..=u8::MAX).collect() })
}
