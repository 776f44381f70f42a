//! From a file to a [`Program`]: import, passes, lowering and planning.

use std::ops::Range;

use dunnock_core::{Affine, DType};

use crate::base::{Cause, Error, limits};
use crate::budget::{self, Failure};
use crate::graph::{Graph, Links, TensorId, Terminal};
use crate::import::{Imported, import};
use crate::plan::{Checker, Planned, Solution};
use crate::program::{Options, Port, Program, TradeOff};
use crate::{layers, passes};

/// Compiles the bytes of a `.tflite` file.
pub fn compile(file: &[u8], options: &Options) -> Result<Program, Error> {
    let model = prepare(file, options)?;
    let solution = budget::solve(&model.graph, options).and_then(|solution| {
        limits::check(solution.ram_bytes(), limits::RAM_BYTES, "bytes of RAM in use")?;
        Ok(solution)
    });
    let Solution { lowered, planned } = solution.map_err(|failure| explain(failure, &model))?;
    let checker = Checker::new(lowered.clone(), &planned);
    checker.check(&planned.plan).map_err(Cause::Internal)?;

    let (Imported { graph, operators, notes }, Planned { mut plan, inputs, outputs, .. }) =
        (model, planned);
    let layers = layers::describe(&graph, &lowered, &mut plan);
    let (inputs, outputs) =
        (ports(&graph, &graph.inputs, inputs), ports(&graph, &graph.outputs, outputs));
    Ok(Program { target: options.target, inputs, outputs, layers, operators, notes, plan, checker })
}

/// The curve of RAM against time, from the smallest plan to the fastest.
pub fn trade_offs(file: &[u8], options: &Options) -> Result<Vec<TradeOff>, Error> {
    let model = prepare(file, options)?;
    Ok(budget::trade_offs(&model.graph, options).map_err(|failure| explain(failure, &model))?)
}

fn prepare(file: &[u8], options: &Options) -> Result<Imported, Cause> {
    let mut model = import(file, options)?;
    passes::run(&mut model.graph, options, &mut model.notes);
    Ok(model)
}

fn explain(failure: Failure, model: &Imported) -> Cause {
    match failure {
        Failure::Refused(problems) => {
            Cause::Refused { operators: model.operators.clone(), problems }
        }
        Failure::Other(cause) => cause,
    }
}

fn ports(graph: &Graph, terminals: &[Terminal], spans: Vec<Range<usize>>) -> Vec<Port> {
    let links = graph.links();
    let port = |(terminal, span): (&Terminal, _)| {
        let tensor = &graph[terminal.tensor];
        let (name, shape) = (terminal.name.clone(), tensor.shape.clone());
        Port {
            name,
            dtype: tensor.dtype,
            shape,
            quantization: tensor.port_affine().unwrap_or(None),
            quantized_as: quantized_as(graph, &links, terminal.tensor),
            span,
        }
    };
    terminals.iter().zip(spans).map(port).collect()
}

/// The integers that a float input becomes or a float output was, past operators that only move values.
fn quantized_as(graph: &Graph, links: &Links, mut id: TensorId) -> Option<(DType, Affine)> {
    const MOVES: [&str; 4] = ["RESHAPE", "SQUEEZE", "EXPAND_DIMS", "TRANSPOSE"];
    let is_input = links.producers[id].is_none();
    graph[id].dtype.integer_range().is_none().then_some(())?;
    loop {
        let node = if is_input { links.sole_consumer(id) } else { links.producers[id] };
        let node = &graph.nodes[node?];
        id = if is_input { *node.outputs.first()? } else { node.reads().next()? };
        match node.origin.operator.as_str() {
            "QUANTIZE" | "DEQUANTIZE" => return Some((graph[id].dtype, graph[id].per_tensor()?)),
            operator if MOVES.contains(&operator) => {}
            _ => return None,
        }
    }
}
