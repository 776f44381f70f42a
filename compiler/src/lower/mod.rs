//! Turns each operator into tasks that write every byte of its outputs, or into aliases.

mod control;
mod custom;
mod detection;
mod elementwise;
mod movement;
mod normalize;
mod recurrent;
mod reduce;
mod signal;
mod weighted;

use dunnock_core::DType;

use crate::base::Problem;
use crate::ir::{Check, Graph, Op, Site, Tensor, Terminal};
use crate::select::Candidates;
use crate::task::{Goal, Lowered, Lowering, Room};

/// How many times as long float arithmetic takes in software as on an FPU.
const SOFT_FLOAT: f64 = 16.0;

/// Lowers every node. Tasks that belong to none have the index after the last.
///
/// A caller that lowers one graph several times for one target passes `packed`, with an entry for
/// each node, and once it has a plan the `rooms` which that leaves.
pub fn lower(
    graph: &Graph,
    goal: Goal,
    packed: &[Candidates],
    rooms: &[Room],
) -> Result<Lowered, Vec<Problem>> {
    let computed = graph.sites().flat_map(Site::outputs).map(Tensor::bytes);
    let (mut lowering, mut problems) =
        (Lowering::new(goal, computed.max().unwrap_or(0)), Vec::new());
    if let Some(rows) = graph.rows {
        lowering.receive(&graph[graph.inputs[rows.input].tensor], rows);
    }
    for (index, site) in graph.sites().enumerate() {
        let once = Candidates::default();
        lowering.room = rooms.get(index).copied();
        if let Err(problem) = node(site, index, packed.get(index).unwrap_or(&once), &mut lowering) {
            problems.push(problem.at(&site.node.origin));
            if lowering.is_full() {
                break;
            }
        }
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    let tensors =
        |list: &[Terminal]| list.iter().map(|terminal| &graph[terminal.tensor]).collect::<Vec<_>>();
    Ok(lowering.finish(&tensors(&graph.inputs), &tensors(&graph.outputs), graph.nodes.len()))
}

/// Lowers the graph's node `index`.
pub fn node(
    site: Site<'_>,
    index: usize,
    candidates: &Candidates,
    lowering: &mut Lowering,
) -> Check {
    let has_floats =
        site.inputs().chain(site.outputs()).any(|tensor| tensor.dtype == DType::Float32);
    let in_software = has_floats && site.passed_inputs() == 0 && !lowering.goal.target.fpu;
    lowering.node(site, index, if in_software { SOFT_FLOAT } else { 1.0 }, |lowering| {
        operator(site, candidates, lowering)
    })
}

fn operator(site: Site<'_>, candidates: &Candidates, lowering: &mut Lowering) -> Check {
    match &site.node.op {
        Op::Conv(op) => weighted::conv(op, site, candidates, lowering)?,
        Op::Conv3d(op) => weighted::conv3d(op, site, candidates, lowering)?,
        Op::Dense(op) => weighted::dense(op, site, candidates, lowering)?,
        Op::MatMul(op) => weighted::matmul(op, site, candidates, lowering)?,
        Op::TransposedConv(op) => weighted::transposed::lower(op, site, candidates, lowering)?,

        Op::AddN(_) => elementwise::add_n::lower(site, lowering)?,
        Op::Binary(op) => elementwise::binary::lower(*op, site, candidates, lowering)?,
        Op::Conversion(op) => elementwise::convert::lower(*op, site, lowering)?,
        Op::Select(op) => elementwise::select::lower(op, site, lowering)?,
        Op::Table(op) => elementwise::Mapping::of(site, lowering)
            .tabulate(|byte: u8| op.bytes[usize::from(byte)]),
        Op::Unary(op) => elementwise::unary::lower(*op, site, lowering)?,
        Op::Normalize(op) => normalize::lower(*op, site, lowering)?,

        Op::Arg(op) => reduce::scan::arg(op, site, lowering)?,
        Op::CumulativeSum(op) => reduce::scan::cumulative_sum(op, site, lowering)?,
        Op::Pool(op) => reduce::pool::lower(op, site, candidates, lowering)?,
        Op::Reduction(op) => reduce::axes::lower(op, site, lowering)?,

        Op::TopK(op) => reduce::scan::top(op, site, lowering)?,
        Op::Reshape(_) | Op::Bitcast(_) | Op::Read(_) => movement::same_bytes(site, lowering),
        Op::BatchToSpace(op) => movement::space_batch::to_space(&op.0, site, lowering),
        Op::Gather(op) => movement::gather::lower(op, site, lowering)?,
        Op::Join(op) => movement::join::lower(op, site, lowering),
        Op::MirrorPad(op) => movement::pad::mirror(op, site, lowering)?,
        Op::Pad(op) => movement::pad::lower(op, site, lowering),
        Op::Rearrange(op) => movement::strided::lower(op, site, lowering),
        Op::Resize(op) => movement::resize::lower(op, site, lowering)?,
        Op::ReverseSequence(op) => movement::gather::reverse_sequence(op, site, lowering),
        Op::Scatter(op) => movement::gather::scatter(op, site, lowering)?,
        Op::Slice(_) => movement::block::slice(site, lowering),
        Op::SpaceToBatch(op) => movement::space_batch::to_batch(&op.0, site, lowering),
        Op::Update(_) => movement::block::update(site, lowering)?,

        Op::Lstm(op) => recurrent::lstm::lower(op, site, candidates, lowering)?,
        Op::Svdf(op) => recurrent::svdf::lower(op, site, lowering)?,
        Op::Detection(op) => detection::lower(op, site, lowering)?,

        Op::Suppression(op) => detection::suppress(op, site, lowering),
        Op::Signal(op) => signal::lower(op, site, lowering)?,

        Op::Assign(_) => control::assign(site, lowering),
        Op::Branch(_) => control::branch(site, lowering),
        Op::Custom(op) => custom::lower(op, site, lowering),
        Op::Expect(op) => control::expect(op, site, lowering),
        Op::Merge(_) => control::merge(site, lowering),
        Op::Shift(op) => control::shift(op, site, lowering),
        Op::Store(op) => control::store(op, site, lowering),
    }
    Ok(())
}
