//! The graph as text, one node a line.

use std::fmt::{self, Display, Formatter};

use super::{Contents, Graph, Tensor, TensorId};

impl Display for Graph {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        // A computed tensor is described where it is written, and any other where it is read.
        let written = |id: &TensorId| format!("%{id}: {}", typed(&self[*id]));
        let read = |id: &TensorId| match self[*id].contents {
            Contents::Computed => format!("%{id}"),
            Contents::Constant(_) => format!("constant {}", typed(&self[*id])),
            Contents::State(_) => format!("state {}", written(id)),
            Contents::Fresh(_) => format!("fresh state {}", written(id)),
        };
        for input in &self.inputs {
            writeln!(formatter, "{} = input {:?}", written(&input.tensor), input.name)?;
        }
        for node in &self.nodes {
            let outputs: Vec<_> = node.outputs.iter().map(written).collect();
            let inputs: Vec<_> = node.inputs.iter().map(read).collect();
            let guard = node.guard.map(|guard| format!(" if %{guard}")).unwrap_or_default();
            let (outputs, inputs, fields) =
                (outputs.join(", "), inputs.join(", "), node.op.fields());
            writeln!(formatter, "{outputs} = {fields:?} ({inputs}){guard}  # {}", node.origin)?;
        }
        let mut outputs = self.outputs.iter();
        outputs.try_for_each(|output| {
            writeln!(formatter, "output {:?} = {}", output.name, read(&output.tensor))
        })
    }
}

fn typed(tensor: &Tensor) -> String {
    match *tensor.quantization {
        [] => tensor.describe(),
        [affine] => format!("{}({}, {})", tensor.describe(), affine.scale, affine.zero_point),
        _ => format!("{}(along axis {})", tensor.describe(), tensor.quantized_axis),
    }
}
