//! Bounds on the flash and the stack that a program takes in a release build.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use dunnock_core::DType;

use super::{Audio, LayerInfo};
use crate::code::Linker;
use crate::plan::{Plan, PlannedStep};
use crate::target::Target;

/// The sizes of the schedule's structs on a 32-bit core.
const GROUP_BYTES: usize = 28;
const STEP_BYTES: usize = 60;
const OPERAND_BYTES: usize = 16;
const ACCESS_BYTES: usize = 20;

/// What `push` takes around a run, or around a front end.
const STREAM_CODE_BYTES: usize = 1280;
const STREAM_STACK_BYTES: usize = 64;

/// What `push_row` and the steps of an `Inference` take beyond a plain run, with `memcpy`.
const ROWS_CODE_BYTES: usize = 3072;
const ROWS_STACK_BYTES: usize = 128;

/// What a program takes at most, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The weights and other constants, which is exact.
    pub constant_bytes: usize,
    /// The schedule, the kernels' parameters and the state's initial values.
    pub schedule_bytes: usize,
    /// The kernels, the runtime and the library routines that they call.
    pub code_bytes: usize,
    /// The stack beyond the caller's frame, without custom operators' functions.
    pub stack_bytes: usize,
}

impl Footprint {
    /// Everything of the model's that links, which is what a flash budget limits.
    pub fn flash_bytes(&self) -> usize {
        self.constant_bytes + self.schedule_bytes + self.code_bytes
    }

    /// With what a `Stream` adds, and a `Listener` if there is `audio` for frames of `dtype`.
    pub(crate) fn with_stream(
        mut self,
        audio: Option<&Audio>,
        dtype: DType,
        target: Target,
    ) -> Self {
        (self.code_bytes, self.stack_bytes) =
            (self.code_bytes + STREAM_CODE_BYTES, self.stack_bytes + STREAM_STACK_BYTES);
        if let Some(Audio { kernel, .. }) = audio {
            let mut linker = Linker::default();
            linker.add(kernel);
            let (size, frame) = (
                linker.size(target, "run_plain", 0, false),
                dtype.bytes(kernel.front_end.features),
            );
            self.schedule_bytes += size.statics + kernel.source().2;
            self.code_bytes += size.code;
            self.stack_bytes = self.stack_bytes.max(size.stack)
                + 2 * frame.next_multiple_of(8)
                + STREAM_STACK_BYTES;
        }
        self
    }

    pub(crate) fn of<'a>(
        plan: &Plan,
        layers: &[LayerInfo],
        inputs: impl Iterator<Item = &'a Range<usize>>,
        target: Target,
    ) -> Self {
        let plan = &plan.rolled();
        let (mut linker, mut kernels) = (Linker::default(), HashMap::new());
        let (mut lists, mut tables) = (HashSet::new(), GROUP_BYTES * plan.groups.len());
        for group in &plan.groups {
            // Groups share a list of steps if it is written out the same, comments included.
            let first_layer = group.first_layer();
            let list = group.steps.iter().map(|step| {
                let PlannedStep { layer, kernel, bands, pace, inputs, outputs, result, .. } = step;
                let address = Rc::as_ptr(kernel).cast::<()>();
                let link = || (!step.receives_rows()).then(|| linker.add(&**kernel));
                let kernel = *kernels.entry(address).or_insert_with(link);
                let about = layers.get(*layer).map(|it| (&it.origin, it.dtype.name(), &it.shape));
                let bands = (bands.units, bands.first, bands.width, bands.advance);
                let pace = (pace.work, pace.granule);
                (about, layer - first_layer, kernel, bands, pace, inputs, outputs, result)
            });
            if lists.insert(Vec::from_iter(list)) {
                tables += STEP_BYTES * group.steps.len();
            }
        }
        // rustc stores equal lists of operands once.
        let operands = plan.steps().flat_map(|step| [&step.inputs, &step.outputs]);
        let operands: HashSet<_> = operands.collect();
        tables += OPERAND_BYTES * operands.iter().map(|list| list.len()).sum::<usize>();
        let accesses: HashSet<_> =
            plan.operands().map(|operand| operand.access.trimmed()).collect();
        tables += ACCESS_BYTES * accesses.len();

        let largest_input = inputs.map(Range::len).max().unwrap_or(0);
        let size = linker.size(target, plan.runner(), largest_input, !plan.state.is_empty());
        let preset = if plan.state.iter().all(|&byte| byte == 0) { 0 } else { plan.state.len() };
        let by_rows = plan.steps().next().is_some_and(PlannedStep::receives_rows);
        Self {
            constant_bytes: plan.constant_bytes(),
            schedule_bytes: tables + size.statics + preset,
            code_bytes: size.code + if by_rows { ROWS_CODE_BYTES } else { 0 },
            stack_bytes: size.stack + if by_rows { ROWS_STACK_BYTES } else { 0 },
        }
    }
}
