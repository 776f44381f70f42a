//! Rescales around the operators that pass values through, where their tensors' scales differ.

use dunnock_core::DType;

use super::Builder;
use crate::base::Problem;
use crate::ir::elementwise::{Conversion, Table};
use crate::ir::movement::Resize;
use crate::ir::{Node, Op, Site, Tensor, TensorId};

impl Builder {
    /// Adds a node, which sets the shapes of its outputs. Returns whether they are fit for checking
    /// later nodes: problems with types and scales are reported, and do not end the import.
    pub fn add(&mut self, mut node: Node) -> Result<bool, Problem> {
        let site = self.graph.site(&node);
        if !Self::rescales(site)? {
            return self.append(node);
        }
        match (site.passed_inputs(), &node.op) {
            // Interpolating in either scale would round twice.
            (_, Op::Resize(Resize { bilinear: true, .. })) => {
                let floats =
                    self.graph.add(Tensor::new(&site.input(0).name, DType::Float32, Vec::new()));
                self.append(node.beside(Conversion::Dequantize, &node.inputs, &[floats]))?;
                self.add_then(Node { inputs: vec![floats], ..node }, Conversion::Quantize.into())
            }
            (1, _) => {
                let (input, mut later) = (site.input(0).clone(), Vec::new());
                for output in &mut node.outputs {
                    if input.rescaling_to(&self.graph[*output])?.is_some() {
                        let between = self
                            .graph
                            .add(Tensor { name: self.graph[*output].name.clone(), ..input.twin() });
                        later.push([between, std::mem::replace(output, between)]);
                    }
                }
                let usable = self.append(node.clone())?;
                later
                    .into_iter()
                    .try_fold(usable, |usable, pair| Ok(self.rescale(pair, &node)? && usable))
            }
            (count, _) => {
                let output = site.output(0).clone();
                for index in 0..count {
                    node.inputs[index] = self.rescaled(node.inputs[index], &output, &node)?;
                }
                self.append(node)
            }
        }
    }

    /// Whether values that pass through a node have to change on the way.
    pub fn rescales(site: Site<'_>) -> Result<bool, Problem> {
        for input in site.inputs().take(site.passed_inputs()).filter(|input| input.elements() > 0) {
            for output in site.outputs() {
                if input.rescaling_to(output)?.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Adds a node whose result is like its first input, and then `last`, which makes its output of that.
    pub fn add_then(&mut self, node: Node, last: Op) -> Result<bool, Problem> {
        let name = self.graph[node.outputs[0]].name.clone();
        let between = self.graph.add(Tensor { name, ..self.graph[node.inputs[0]].twin() });
        let last = node.beside(last, &[between], &node.outputs);
        Ok(self.append(Node { outputs: vec![between], ..node })? && self.append(last)?)
    }

    /// The values of `input` in the scale of `like`, by way of a node beside `node` if that differs.
    pub fn rescaled(
        &mut self,
        input: TensorId,
        like: &Tensor,
        node: &Node,
    ) -> Result<TensorId, Problem> {
        if self.graph[input].rescaling_to(like)?.is_none() {
            return Ok(input);
        }
        let output = self
            .graph
            .add(Tensor { quantization: like.quantization.clone(), ..self.graph[input].twin() });
        self.rescale([input, output], node).map(|_| output)
    }

    fn rescale(&mut self, [input, output]: [TensorId; 2], node: &Node) -> Result<bool, Problem> {
        let (from, to) = (&self.graph[input], &self.graph[output]);
        let op: Op = match from.dtype {
            DType::Int8 | DType::Uint8 => {
                Table::rescaling(from, [from.affine()?, to.affine()?]).into()
            }
            _ => Conversion::Quantize.into(),
        };
        self.append(node.beside(op, &[input], &[output]))
    }
}
