//! The tables of a generated module: its layers, constants, kernels and schedule.

use std::collections::HashMap;
use std::rc::Rc;

use dunnock_kernels::schedule::Access;

use super::names::{Scope, upper_case};
use super::ports::tensor_info;
use super::wrap::wrap;
use super::{GeneratedFile, PlacedLoops, Placement};
use crate::plan::{Location, Plan, PlannedGroup, PlannedOperand, PlannedStep};
use crate::program::{LayerInfo, Program};
use crate::task::{Declaration, Markers, plain};

/// All constants in one file, each at a multiple of eight, and the offset of each.
pub fn pack_constants(plan: &Plan) -> (Vec<u8>, Vec<usize>) {
    let (mut packed, mut offsets) = (Vec::with_capacity(plan.constant_bytes()), Vec::new());
    for constant in &plan.constants {
        offsets.push(packed.len());
        packed.extend_from_slice(&constant.bytes);
        packed.resize(packed.len().next_multiple_of(8), 0);
    }
    (packed, offsets)
}

/// The static that holds the packed constants.
pub fn constants(GeneratedFile { name, .. }: &GeneratedFile, placement: &Placement) -> String {
    let item = format!(
        "static CONSTANTS: Aligned<CONSTANT_BYTES> = Aligned(*include_bytes!({name:?}));\n"
    );
    match &placement.weights {
        Some(section) => {
            format!("generated::in_section! {{\n    {:?},\n    {item}}}\n", section.name())
        }
        None => item,
    }
}

/// The table that observers look a layer up in.
pub fn layers(program: &Program) -> String {
    let entry = |LayerInfo { origin, name, dtype, shape, macs, .. }: &LayerInfo| {
        let output = tensor_info(name, *dtype, shape, None);
        wrap(&format!("LayerInfo::new({:?}, {macs}, {output}),", origin.operator), 1)
    };
    format!(
        "/// The layers that run, which observers know by their index here.\n\
         pub static LAYERS: [LayerInfo; {}] = [\n{}];\n",
        program.layers.len(),
        program.layers.iter().map(entry).collect::<String>(),
    )
}

/// A static for each distinct kernel, and the schedule that runs them.
pub fn source(program: &Program, constant_offsets: &[usize], placement: &Placement) -> String {
    let (aligned, placed) = (program.target.strict_align, placement.loops.as_ref());
    let (groups, mut kernels) =
        (&program.plan.rolled().groups, Kernels { aligned, placed, ..Kernels::default() });
    let mut operands =
        Operands { constant_offsets, accesses: HashMap::new(), source: String::new() };
    let steps = |group| steps_literal(program, group, &mut kernels, &mut operands);
    let lists: Vec<_> = groups.iter().map(steps).collect();
    // Passes of a loop that could not be rolled still repeat steps, which then stand once, in a static.
    let mut uses = HashMap::<&str, (usize, usize)>::new();
    for (index, list) in lists.iter().enumerate() {
        uses.entry(list).or_insert((index, 0)).1 += 1;
    }
    let (mut shared, mut table) = (String::new(), String::new());
    for (index, (group, list)) in groups.iter().zip(&lists).enumerate() {
        let (first_use, count) = uses[list.as_str()];
        let steps =
            if count == 1 { format!("&[\n{list}    ]") } else { format!("STEPS_{first_use}") };
        if count > 1 && index == first_use {
            let list: String = list.lines().map(|line| format!("{}\n", &line[4..])).collect();
            shared += &format!("static {steps}: &[Step<'static>] = &[\n{list}];\n\n");
        }
        let (first_layer, guard) = (group.first_layer(), plain(&group.guard));
        let PlannedGroup { ticks, layers_per_tick, .. } = group;
        table += &format!(
            "    Group {{ first_layer: {first_layer}, ticks: {ticks}, layers_per_tick: {layers_per_tick}, guard: {guard}, steps: {steps} }},\n"
        );
    }
    format!(
        "{}{}\n{shared}// Each group runs its steps in turn, `ticks` times over, a band of each at a time.\n\
         static SCHEDULE: [Group<'static>; {}] = [\n{table}];\n\
         const RUNNER: Runner = generated::kernels::schedule::{};\n",
        kernels.source,
        operands.source,
        groups.len(),
        program.plan.runner(),
    )
}

/// A group's steps, each under a comment that names its layer.
fn steps_literal(
    program: &Program,
    group: &PlannedGroup,
    kernels: &mut Kernels<'_>,
    operands: &mut Operands<'_>,
) -> String {
    let (mut list, first_layer) = (String::new(), group.first_layer());
    for step in &group.steps {
        let layer = program.layers.get(step.layer);
        if let Some(LayerInfo { origin, dtype, shape, .. }) = layer {
            let origin = origin.to_string();
            list += &format!("        // {} to {dtype} {shape:?}\n", origin.escape_debug());
        }
        let kernel = kernels.name(step, layer.map_or("", |layer| &layer.origin.operator));
        list += &wrap(&step_literal(step, first_layer, &kernel, operands), 2);
    }
    list
}

/// The kernels that have been written out so far.
#[derive(Default)]
struct Kernels<'a> {
    /// Whether their byte copies must be aligned.
    aligned: bool,
    placed: Option<&'a PlacedLoops>,
    by_address: HashMap<*const (), String>,
    by_literal: HashMap<String, String>,
    markers: Markers,
    scope: Scope,
    source: String,
}

impl Kernels<'_> {
    /// The name of the static that holds the step's kernel. Equal kernels share one.
    fn name(&mut self, step: &PlannedStep, operator: &str) -> String {
        let Self { aligned, placed, by_address, by_literal, markers, scope, source } = self;
        let print = || {
            let (literal, suffix) =
                (step.kernel.literal(markers), format!("_{}", by_literal.len()));
            source.extend(markers.take_new().iter().map(|it| marker(it, *placed)));
            let define = |literal: &String| {
                let name = upper_case(&format!("layer {} {operator}", step.layer));
                let [name] = scope.claim(name, &suffix, |name| [name.to_owned()]);
                let literal = match *aligned && !step.receives_rows() {
                    true => &format!("kernels::base::Aligned {{ layer: {literal} }}"),
                    false => literal,
                };
                *source += &(wrap(&format!("static {name}: &dyn Layer = &{literal};"), 0) + "\n");
                name
            };
            by_literal.entry(literal).or_insert_with_key(define).clone()
        };
        by_address.entry(Rc::as_ptr(&step.kernel).cast()).or_insert_with(print).clone()
    }
}

fn marker(
    Declaration { name, shape, value }: &Declaration,
    placed: Option<&PlacedLoops>,
) -> String {
    let mut constant = wrap(&format!("const SHAPE: {shape} = {value};"), 1);
    if let Some(placed) = placed.filter(|placed| placed.shapes.contains(value)) {
        constant += &format!("    const SECTION: &str = {:?};\n", placed.section.name());
    }
    format!("struct {name};\nimpl kernels::tuned::Marker<{shape}> for {name} {{\n{constant}}}\n\n")
}

fn step_literal(
    step: &PlannedStep,
    first_layer: usize,
    kernel: &str,
    operands: &mut Operands<'_>,
) -> String {
    let PlannedStep { layer, kernel: _, bands, pace, inputs, outputs, result, .. } = step;
    let [inputs, outputs] = [inputs, outputs].map(|list| {
        Vec::from_iter(list.iter().map(|operand| operands.literal(operand))).join(", ")
    });
    let index = layer - first_layer;
    format!(
        "Step {{ index: {index}, layer: {kernel}, bands: {bands:?}, pace: {pace:?}, \
         inputs: &[{inputs}], outputs: &[{outputs}], result: {result:?} }},"
    )
}

/// Writes operands. Equal accesses share a static.
struct Operands<'a> {
    constant_offsets: &'a [usize],
    accesses: HashMap<Access, usize>,
    source: String,
}

impl Operands<'_> {
    fn literal(&mut self, operand: &PlannedOperand) -> String {
        let access = format!("&ACCESS_{}", self.access(operand.access.trimmed()));
        match operand.location {
            Location::Arena { origin, drift: 0 } => format!("Operand::arena({origin}, {access})"),
            Location::Arena { origin, drift } => {
                format!("Operand::line_buffer({origin}, {drift}, {access})")
            }
            Location::State(offset) => format!("Operand::state({offset}, {access})"),
            Location::Constant { index, offset } => {
                let start = self.constant_offsets[index] + offset;
                format!("Operand::constant(CONSTANTS.from({start}), {access})")
            }
        }
    }

    fn access(&mut self, access @ Access { bytes, stride, .. }: Access) -> usize {
        let next = self.accesses.len();
        *self.accesses.entry(access).or_insert_with(|| {
            let value = if access == Access::whole(bytes) {
                format!("Access::whole({bytes})")
            } else if access == Access::linear(bytes, stride) {
                format!("Access::linear({bytes}, {stride})")
            } else {
                format!("{access:?}")
            };
            self.source += &wrap(&format!("static ACCESS_{next}: Access = {value};"), 0);
            next
        })
    }
}
