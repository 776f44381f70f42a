//! Bounds on the flash and the stack that kernels take once linked.
//!
//! The compiler cannot run rustc, so it looks each type of kernel up in a table that was measured
//! from linked firmware. A loop that is assembled for each shape has a formula for the part that
//! depends on the shape, and a row for the rest. This writes the tables anew:
//!
//! ```sh
//! cargo run -p dunnock-tests --example measure-code
//! ```

mod dsp;
mod float;
mod helium;
mod table;

use std::any::Any;
use std::collections::{HashMap, HashSet};

use dunnock_kernels::tuned::dsp::{Depthwise, TileRun};

use crate::target::{Isa, Target};
use crate::task::{Declaration, Kernel, Markers};
use table::{Row, Table};

/// The percentage added to compiled Rust, which is inlined differently in each firmware.
const CODE_MARGIN: usize = 3;
/// The same for its stack frames.
const STACK_MARGIN: usize = 10;
/// The percentage added for strict alignment, which the tables were not measured with.
const STRICT_MARGIN: usize = 15;
/// A vector table, start-up code and a loop that calls the model.
const CALLER_BYTES: usize = 512;
/// The longest input that every core copies into the arena without `memcpy`.
const INLINE_COPY_BYTES: usize = 4;
/// The frames of `run` or `step`, and the `Inference` in them.
const CALLER_STACK_BYTES: usize = 96;
/// The code and the stack that pass one tensor to a custom operator's function.
const CUSTOM_OPERAND: Size = Size { code: 256, statics: 0, stack: 48 };

/// A comment, so that a row's name is still a type.
const INT4_SUFFIX: &str = "/* int4 */";

/// What a set of kernels takes, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    /// The kernels' code and tables, with the runtime and the library routines that they call.
    pub code: usize,
    /// The kernels' parameters.
    pub statics: usize,
    /// The deepest call, from the caller of the model down.
    pub stack: usize,
}

/// Gathers the kernels of a model, each of which links once.
#[derive(Default)]
pub struct Linker {
    markers: Markers,
    literals: HashMap<String, usize>,
    kernels: Vec<Linked>,
}

struct Linked {
    path: String,
    has_loops: bool,
    /// A bound on its parameters, for a type that was not measured.
    statics: usize,
    /// The tensors that it passes to a custom operator.
    custom_operands: usize,
}

impl Linker {
    /// Adds a kernel, and returns an index that equal kernels share.
    pub fn add(&mut self, kernel: &dyn Kernel) -> usize {
        let literal = kernel.literal(&mut self.markers);
        let link = |literal: &String| {
            let custom_operands = literal.matches("TensorInfo::new").count();
            let runs = (kernel as &dyn Any).downcast_ref::<Depthwise<Vec<TileRun>>>();
            // No field is larger on the device than here, and no descriptor twice as long as its text.
            let statics = size_of_val(kernel)
                + runs.map_or(0, |kernel| size_of_val(&kernel.runs[..]))
                + if custom_operands > 0 { 2 * literal.len() } else { 0 };
            let (path, has_loops) = (row_name(literal), literal.contains("::routine::<"));
            self.kernels.push(Linked { path, has_loops, statics, custom_operands });
            self.kernels.len() - 1
        };
        *self.literals.entry(literal).or_insert_with_key(link)
    }

    /// What the kernels take with the runtime, and with the `runner` of that name.
    pub fn size(
        mut self,
        target: Target,
        runner: &str,
        largest_input: usize,
        has_state: bool,
    ) -> Size {
        let table = Table::of(target);
        let loops = loops(&mut self.markers, target);
        let (run, mut sum) = (format!("({runner})"), Sum::default());
        sum.add(table, &run);
        if largest_input > INLINE_COPY_BYTES {
            sum.add(table, "(copy)");
        }
        if has_state {
            sum.add(table, "(state)");
        }
        let (mut statics, mut deepest) = (0, 0);
        for Linked { path, has_loops, custom_operands, statics: bound } in &self.kernels {
            let row = sum.add(table, path);
            statics += row.statics.filter(|_| *custom_operands == 0).unwrap_or(*bound);
            let mut stack = row.stack + if *has_loops { loops.stack } else { 0 };
            // These tables assume an FPU. The M3's has the calls and routines that stand in for one.
            if !target.fpu && target.isa >= Isa::Dsp && !path.starts_with("tuned::") {
                stack = stack.max(sum.add(Table::of(Isa::Thumb2.into()), path).stack);
            }
            sum.bytes += CUSTOM_OPERAND.code * custom_operands;
            deepest = deepest.max(stack + CUSTOM_OPERAND.stack * custom_operands);
        }
        let strict =
            if target.strict_align && target.isa > Isa::Thumb1 { STRICT_MARGIN } else { 0 };
        let raised = |bytes: usize, margin: usize| (bytes * (100 + margin + strict)).div_ceil(100);
        let [run, step, dispatch] = [&run, "(step)", "(dispatch)"].map(|it| table.row(it).stack);
        let stack =
            CALLER_STACK_BYTES + raised(run.max(step).max(dispatch + deepest), STACK_MARGIN);
        Size {
            code: CALLER_BYTES + raised(sum.bytes, CODE_MARGIN) + loops.code,
            statics,
            stack: stack.next_multiple_of(8),
        }
    }
}

/// A sum of code in which each type of kernel, and each piece that several share, counts once.
#[derive(Default)]
struct Sum<'a> {
    bytes: usize,
    types: HashSet<(*const Table, &'a str)>,
    pieces: HashSet<(*const Table, usize)>,
}

impl<'a> Sum<'a> {
    fn add(&mut self, table: &'static Table, path: &'a str) -> Row {
        let row = table.row(path);
        if self.types.insert((table, path)) {
            let new = row.shared.iter().filter(|(piece, _)| self.pieces.insert((table, *piece)));
            self.bytes += row.code + new.map(|(_, bytes)| bytes).sum::<usize>();
        }
        row
    }
}

/// The flash of the loops that are assembled for this kernel's shapes, which no other code shares.
pub fn loop_bytes(kernel: &dyn Kernel, target: Target) -> usize {
    let mut markers = Markers::default();
    kernel.literal(&mut markers);
    loops(&mut markers, target).code
}

/// Each loop that is new in `markers`, with a bound on its code.
pub fn loop_sizes(
    markers: &mut Markers,
    target: Target,
) -> impl Iterator<Item = (Declaration, usize)> {
    let table = Table::of(target);
    markers.take_new().into_iter().zip(markers.all()).map(move |(declaration, shape)| {
        let bytes = table.row(kernel_type(&declaration.shape)).code + shaped_bytes(shape);
        (declaration, bytes.next_multiple_of(4))
    })
}

fn loops(markers: &mut Markers, target: Target) -> Size {
    let mut size = Size::default();
    for (declaration, bytes) in loop_sizes(markers, target) {
        size.code += bytes;
        size.stack = size.stack.max(Table::of(target).row(kernel_type(&declaration.shape)).stack);
    }
    size
}

/// The part of a loop's code that depends on its shape.
pub fn shaped_bytes(shape: &dyn Any) -> usize {
    dsp::bytes(shape)
        .or_else(|| helium::bytes(shape))
        .or_else(|| float::bytes(shape))
        .expect("every loop has a formula")
}

/// The path of a literal's type within the kernels' crate, by which the tables know it.
pub fn kernel_type(literal: &str) -> &str {
    let path = literal.split_once(" {").map_or(literal, |(path, _)| path);
    path.trim_start_matches("kernels::")
}

/// The row of a kernel in the tables. One that unpacks int4 weights links more than others of its type.
pub fn row_name(literal: &str) -> String {
    let suffix = if literal.contains("::Nibbles::new(") { INT4_SUFFIX } else { "" };
    format!("{}{suffix}", kernel_type(literal))
}

/// `bytes` if there is such code, and otherwise none.
fn when(condition: bool, bytes: usize) -> usize {
    if condition { bytes } else { 0 }
}
