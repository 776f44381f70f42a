//! From a file to a [`Program`]: import, passes, lowering and planning.

use std::ops::Range;

use dunnock_core::DType;

use super::plans::Failure;
use super::streams::{self, Streamed};
use super::{Options, budget, layers, rows};
use crate::audio::FrontEnd;
use crate::base::{Cause, Error, Origin, limits};
use crate::import::{Imported, import};
use crate::ir::signal::Signal;
use crate::ir::{Contents, Graph, Node, Op, Tensor, Terminal};
use crate::passes::{self, ends};
use crate::plan::{Checker, Planned, Solution};
use crate::program::{Audio, Port, Program, Tap, TradeOffs};
use crate::select::FrontEndKernel;
use crate::target::Target;

/// Compiles the bytes of a model's file.
pub fn compile(file: &[u8], options: &Options) -> Result<Program, Error> {
    compile_graph(import(file, &options.choices)?, options)
}

/// A program that gives the features of one frame, from that and the two samples before it.
pub fn compile_front_end(front_end: &FrontEnd, target: Target) -> Result<Program, Error> {
    let (mut graph, words) = (Graph::default(), FrontEndKernel::new(front_end, target).own_words());
    let samples = graph.add(Tensor::new("samples", DType::Int16, vec![front_end.span() + 2]));
    let state = Tensor::new("state", DType::Uint32, vec![words]);
    let state = graph.add(Tensor { contents: Contents::State(state.zeros()), ..state });
    let dtype = if front_end.is_micro() { DType::Uint32 } else { DType::Float32 };
    let features = graph.add(Tensor::new("features", dtype, vec![front_end.features]));
    let origin = Origin { operator: "FRONT_END".into(), subgraph: 0, index: 0 };
    graph.nodes.push(Node::new(
        &origin,
        Signal::FrontEnd(front_end.clone()),
        &[samples, state],
        &[features],
    ));
    graph.inputs.push(Terminal { name: "samples".into(), tensor: samples });
    graph.outputs.push(Terminal { name: "features".into(), tensor: features });
    compile_graph(Imported::new(graph, Vec::new()), &Options::new(target))
}

fn compile_graph(model: Imported, options: &Options) -> Result<Program, Error> {
    let mut model = simplify(model, options)?;
    let taps = if options.taps { tap(&mut model.graph) } else { Vec::new() };
    let (audio, mut stream, mut scratch_bytes) = (audio(&model.graph, options)?, None, 0);
    let solution = match options.stream {
        Some(hop) => streams::solve(&model.graph, hop, audio.as_ref(), options).map(|streamed| {
            (model.graph, stream, scratch_bytes) =
                (streamed.graph, Some(streamed.stream), streamed.scratch_bytes);
            streamed.solution
        }),
        None => budget::solve(&model.graph, options),
    };
    let solution = solution.and_then(|solution| {
        limits::check(solution.ram_bytes(), limits::RAM_BYTES, "bytes of RAM in use")?;
        Ok(solution)
    });
    let Solution { lowered, planned } = solution.map_err(|failure| explain(failure, &model))?;
    let checker = Checker::new(lowered.clone(), &planned);
    checker
        .check(&planned.plan)
        .map_err(|fault| Cause::Internal(format!("in the memory plan, {fault}")))?;

    let (
        Imported { graph, operators, mut notes, differences, undecided_lstm, other_files, .. },
        Planned { mut plan, inputs, outputs, cycles, .. },
    ) = (model, planned);
    plan.arena_bytes = plan.arena_bytes.max(scratch_bytes);
    let layers = layers::describe(&graph, &lowered, &mut plan, options.target, &mut notes);
    if stream.is_some() {
        plan.fix_steps(f64::INFINITY);
    } else if options.aliasing && graph.rows.is_none() && options.flash_budget.is_none() {
        plan.fix_short_steps();
    }
    let (inputs, outputs) =
        (ports(&graph, &graph.inputs, inputs), ports(&graph, &graph.outputs, outputs));
    let mut program = Program {
        target: options.target,
        inputs,
        outputs,
        taps,
        layers,
        operators,
        notes,
        differences,
        undecided_lstm,
        other_files,
        rows: graph.rows,
        stream,
        audio,
        plan,
        estimated_cycles: cycles,
        checker,
    };
    program.notes.extend(rows::note(&program));
    Ok(program)
}

/// The plans that RAM budgets give, with at most so many `between` the smallest and the fastest.
pub fn trade_offs(file: &[u8], options: &Options, between: usize) -> Result<TradeOffs, Error> {
    let model = simplify(import(file, &options.choices)?, options)?;
    let audio = audio(&model.graph, options)?;
    let trade_offs = || {
        let Some(hop) = options.stream else {
            return budget::trade_offs(&model.graph, options, between);
        };
        // Those of the rings that the options give.
        let Streamed { graph, solution, scratch_bytes, kept_bytes, .. } =
            streams::solve(&model.graph, hop, audio.as_ref(), options)?;
        let options =
            &Options { target: Target { streams: true, ..options.target }, ..options.clone() };
        let mut all = budget::trade_offs(&graph, options, between)?;
        for plan in all.curve.iter_mut().chain(&mut all.default) {
            plan.ram_bytes =
                kept_bytes + plan.ram_bytes.max(solution.planned.plan.state.len() + scratch_bytes);
        }
        Ok(all)
    };
    Ok(trade_offs().map_err(|failure| explain(failure, &model))?)
}

fn audio(graph: &Graph, options: &Options) -> Result<Option<Audio>, Cause> {
    let fit = |front_end| {
        Audio::new(
            front_end,
            &ports(graph, &graph.inputs, vec![0..0; graph.inputs.len()]),
            options.target,
        )
    };
    options.audio.as_ref().map(fit).transpose().map_err(Cause::Setup)
}

/// The graph as text, as it is imported and as the passes leave it.
pub fn dump(file: &[u8], options: &Options) -> Result<[String; 2], Error> {
    let model = import(file, &options.choices)?;
    Ok([model.graph.to_string(), simplify(model, options)?.graph.to_string()])
}

fn simplify(mut model: Imported, options: &Options) -> Result<Imported, Cause> {
    let settings = passes::Settings {
        integer_io: options.integer_io,
        remove_constant_channels: options.remove_constant_channels && !options.taps,
        check: options.check_passes,
    };
    passes::run(&mut model.graph, settings, &mut model.notes)
        .map_err(|problem| Cause::Internal(format!("a pass broke the graph: {problem}")))?;
    model.graph.rows = options.input_by_rows.then(|| rows::find(&model, options)).transpose()?;
    Ok(model)
}

/// Makes an output of each result that every run computes.
fn tap(graph: &mut Graph) -> Vec<Tap> {
    let computes = |node: &&Node| {
        node.guard.is_none() && !matches!(node.op, Op::Reshape(_) | Op::Read(_) | Op::Branch(_))
    };
    let mut taps = Vec::new();
    for node in graph.nodes.iter().filter(computes) {
        let is_plain = |it: &&Tensor| it.elements() > 0 && it.dtype != DType::Complex64;
        for tensor in node.outputs.iter().map(|&id| &graph.tensors[id]).filter(is_plain) {
            graph.outputs.push(Terminal { name: tensor.name.to_string(), tensor: tensor.id });
            taps.push(Tap { origin: node.origin.clone(), kind: node.op.kind() });
        }
    }
    taps
}

fn explain(failure: Failure, model: &Imported) -> Cause {
    match failure {
        Failure::Refused(problems) => model.refuse(problems),
        Failure::Other(cause) => cause,
    }
}

fn ports(graph: &Graph, terminals: &[Terminal], spans: Vec<Range<usize>>) -> Vec<Port> {
    let links = graph.links();
    let port = |(terminal, span): (&Terminal, _)| {
        let tensor = &graph[terminal.tensor];
        let (name, shape) = (terminal.name.clone(), tensor.shape.clone());
        let is_float = tensor.dtype.integer_range().is_none();
        let conversions = ends::conversions(graph, &links, tensor.id).filter(|_| is_float);
        Port {
            name,
            dtype: tensor.dtype,
            shape,
            quantization: tensor.port_affine().unwrap_or(None),
            quantized_as: conversions.map(|it| (it.dtype, it.affine)),
            span,
        }
    };
    terminals.iter().zip(spans).map(port).collect()
}

#[cfg(test)]
mod tests {
    use dunnock_core::Affine;

    use super::*;
    use crate::base::Origin;
    use crate::import::builder::Builder;
    use crate::ir::elementwise::Unary;
    use crate::ir::movement::{Layout, Rearrange};
    use crate::ir::weighted::Dense;
    use crate::ir::{Activation, Node, Tensor};
    use crate::program::Executor;
    use crate::target::Isa;

    /// `relu(transpose(x) * weights)`, in int8 with steps of one.
    fn model() -> Imported {
        let int8 = |name, shape: &[usize]| Tensor {
            quantization: [Affine::new(1.0, 0)].into(),
            ..Tensor::new(name, DType::Int8, shape.to_vec())
        };
        let mut builder = Builder::default();
        let [x, rows, sums, y] =
            ["x", "rows", "sums", "y"].map(|name| builder.graph.add(int8(name, &[3, 2])));
        let weights = builder.graph.add(int8("weights", &[2, 3]).holding(&[1i8, 1, 1, 2, 0, -3]));
        builder.graph.inputs.push(Terminal { name: "x".into(), tensor: x });
        builder.graph.outputs.push(Terminal { name: "y".into(), tensor: y });
        let origin = |index| Origin { operator: "MADE".into(), subgraph: 0, index };
        let transpose = Rearrange::from(Layout::dense(&[3, 2]).permuted([1, 0]));
        let dense = Dense { rows: vec![2], activation: Activation::None, narrow: false };
        for node in [
            Node::new(&origin(0), transpose, &[x], &[rows]),
            Node::new(&origin(1), dense, &[rows, weights], &[sums]),
            Node::new(&origin(2), Unary::Clamp(0.0, f32::INFINITY), &[sums], &[y]),
        ] {
            assert_eq!(builder.add(node), Ok(true));
        }
        let (graph, notes) = builder.finish().unwrap();
        Imported::new(graph, notes)
    }

    #[test]
    fn a_graph_that_no_file_held_runs() {
        for isa in Isa::ALL {
            let program = compile_graph(model(), &Options::new(isa)).unwrap();
            let outputs = Executor::new(&program).run(&[&[10, 1, 20, 2, 3, 4]]).unwrap();
            assert_eq!(outputs, [[33, 11, 7, 0]], "{isa:?}");
        }
    }

    #[test]
    fn the_dump_has_a_line_for_each_node() {
        let dump = model().graph.to_string();
        let lines: Vec<_> = dump.lines().collect();
        assert_eq!(lines[0], r#"%0: int8[3, 2](1, 0) = input "x""#);
        assert_eq!(lines[3], "%3: int8[2, 2](1, 0) = Clamp(0.0, inf) (%2)  # MADE (operator 2)");
        assert_eq!(lines[4..], [r#"output "y" = %3"#]);
    }

    #[test]
    fn a_graph_that_has_gone_wrong_does_not_pass_its_check() {
        type Damage = fn(&mut Graph);
        let faults: [(Damage, &str); 3] = [
            (|graph| graph.tensors[2].shape = vec![4], "its shape is [4]"),
            (|graph| graph.nodes.swap(1, 2), "read before it is written"),
            (|graph| graph.tensors[4].dtype = DType::Int16, "it is int16"),
        ];
        assert_eq!(model().graph.check(), Ok(()));
        for (damage, words) in faults {
            let mut graph = model().graph;
            damage(&mut graph);
            assert!(graph.check().unwrap_err().what.contains(words), "{words}");
        }
    }
}
