//! CIRCULAR_BUFFER, as a state that is shifted, stored to and read.

use super::Importer;
use crate::base::{Origin, Problem};
use crate::ir::control::{Read, Shift, Store};
use crate::ir::{Contents, Node, Op, Tensor, TensorId};

impl Importer<'_> {
    /// Returns whether `output` is fit for checking later nodes.
    pub(super) fn circular_buffer(
        &mut self,
        input: TensorId,
        output: TensorId,
        origin: &Origin,
        guard: Option<TensorId>,
    ) -> Result<bool, Problem> {
        let declared = self.builder.graph[output].clone();
        let (distance, length, shape) =
            (self.builder.graph[input].elements(), declared.elements(), declared.shape.clone());
        self.builder.count_constant(length)?;
        self.builder.graph[output].contents = Contents::Computed;
        let contents = if declared.is_state() {
            declared.contents.clone()
        } else {
            Contents::State(declared.zeros())
        };
        let ring = || self.builder.graph.add(Tensor { contents, ..declared });
        let ring = *self.progress.own_states.entry(origin.clone()).or_insert_with(ring);
        let node = |op: Op, inputs: &[_], outputs: &[_]| Node {
            guard,
            ..Node::new(origin, op, inputs, outputs)
        };
        if distance < length {
            self.add(node(Shift { span: 0..length, distance }.into(), &[ring], &[]))?;
        }
        self.add(node(Store { offset: length - distance }.into(), &[ring, input], &[]))?;
        self.add(node(Read { shape }.into(), &[ring], &[output]))
    }
}
