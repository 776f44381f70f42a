//! Picks the cheapest candidate for a layer, and binds it to its operands.

use std::cell::OnceCell;

use dunnock_kernels::base::Window;

use super::{Candidate, ConvSpec, OFFERS, Spec, Units};
use crate::code;
use crate::target::{Isa, Target};
use crate::task::{Lowering, Task, Use, View};

/// The tensors of a layer.
pub struct Operands {
    /// Each holds `batch` images or vectors, as does the output.
    pub inputs: Vec<View>,
    /// The weights and channels of [stored](super::Numbers::Stored) numbers, which all images share.
    pub stored: Vec<Use>,
    pub output: View,
    pub batch: usize,
    /// The multiply-accumulates of the whole batch.
    pub macs: u64,
}

impl Operands {
    /// Those of one image, with no weights.
    pub fn new(inputs: &[View], output: View) -> Self {
        Self { inputs: inputs.to_vec(), stored: Vec::new(), output, batch: 1, macs: 0 }
    }

    fn views(&self) -> impl Iterator<Item = &View> {
        self.inputs.iter().chain([&self.output])
    }

    /// The number of units in one image, and the output bytes of each.
    fn divide(&self, units: Units, window: Option<Window>) -> (usize, usize) {
        let bytes = self.output.bytes / self.batch;
        let count = match (units, window) {
            (Units::Runs(length), _) => return (bytes.div_ceil(length), length),
            (Units::Pieces(length), _) => {
                return (self.inputs[0].bytes / self.batch / length, bytes);
            }
            (Units::RowRuns(length), Some(Window { rows, .. })) => {
                return (rows.output.div_ceil(length), bytes / rows.output * length);
            }
            (Units::Rows, Some(window)) => window.rows.output,
            (_, Some(window)) => window.pixels(),
            (_, None) => 1,
        };
        (count, bytes / count)
    }

    /// A candidate's time in the room that a plan has left. Before there is one, scratch counts as
    /// time where it is likely to add to the model's RAM.
    fn cycles(&self, candidate: &Candidate, window: Option<Window>, lowering: &Lowering) -> f64 {
        let (units, unit_bytes) = self.divide(candidate.units, window);
        let in_bands = |bands: usize| {
            candidate.cost.total(units, units.div_ceil(bands.max(1))) * self.batch as f64
        };
        let scratch = candidate.scratch_bytes;
        // Pieces cost a little time, which pays only where the input is likely to set the model's RAM.
        if let Units::Pieces(_) = candidate.units {
            let is_large = 2 * self.inputs[0].bytes / self.batch > lowering.largest_tensor_bytes;
            return if lowering.goal.streaming && is_large { 0.0 } else { f64::INFINITY };
        }
        if lowering.goal.single_rows && matches!(candidate.units, Units::RowRuns(2..)) {
            return f64::INFINITY;
        }
        match (lowering.room, window) {
            (Some(room), _) if scratch > room.scratch_bytes => f64::INFINITY,
            (Some(room), _) => in_bands(room.bands),
            // Fused layers run about a row at a time, and their scratch competes with the rows.
            (None, Some(window)) if lowering.goal.streaming => {
                let further_rows =
                    unit_bytes.saturating_sub(self.output.bytes / window.rows.output);
                let share = (scratch + further_rows) as f64 / (2 * self.output.bytes + 1024) as f64;
                in_bands(window.rows.output) * (1.0 + share)
            }
            // The largest tensor sets the least RAM that the model needs.
            (None, _) => {
                let largest = lowering.largest_tensor_bytes;
                let own = self.views().map(|view| view.bytes).max().unwrap_or(0);
                let excess = scratch.saturating_sub(largest.saturating_sub(own));
                in_bands(1) * (1.0 + excess as f64 / (largest + 1024) as f64)
            }
        }
    }
}

/// The candidates of one node. They are packed when they are first needed, so that a search for a
/// plan within a budget only prices them again.
#[derive(Default)]
pub struct Candidates {
    offered: OnceCell<Offered>,
    next: OnceCell<Box<Self>>,
}

struct Offered {
    tuned: Vec<Candidate>,
    general: Candidate,
    /// Whether `tuned` is of a lesser instruction set, because the target's own declined.
    lesser: bool,
}

impl Offered {
    fn new(spec: &Spec, target: Target) -> Self {
        let [tuned @ .., (_, general)] = OFFERS;
        let as_conv = match spec {
            Spec::Depthwise(spec) if spec.input_channels == 1 && spec.filters.is_packed() => {
                let (window, filters) = (spec.window, spec.filters.clone());
                Some(Spec::Conv(ConvSpec { window, input_channels: 1, groups: 1, filters }))
            }
            _ => None,
        };
        let offers = tuned.iter().filter(|(sets, _)| sets.contains(&target.isa));
        let offered = offers.map(|(_, offer)| {
            let specs = as_conv.iter().chain([spec]);
            let offered: Vec<_> = specs.flat_map(|spec| offer(spec, &target)).collect();
            let unpacked = offered.is_empty().then(|| spec.unpacked()).flatten();
            unpacked.map_or(offered, |spec| offer(&spec, &target))
        });
        let (rank, tuned) =
            offered.enumerate().find(|(_, offered)| !offered.is_empty()).unwrap_or_default();
        Self {
            tuned,
            general: general(spec, &target).remove(0),
            lesser: rank > usize::from(target.isa >= Isa::Dsp),
        }
    }
}

impl Candidates {
    /// Those of the node's next layer, if it becomes several.
    pub fn next(&self) -> &Self {
        self.next.get_or_init(Box::default)
    }

    /// The cheapest candidate, and whether it is a general one although the target has tuned ones.
    pub fn choose(
        &self,
        spec: &Spec,
        operands: &Operands,
        lowering: &Lowering,
    ) -> (&Candidate, bool) {
        let (goal, window, batch) = (lowering.goal, spec.window(), operands.batch);
        let mut target = goal.target;
        // Only the scalar kernels take images that start anywhere.
        if target.strict_align
            && batch > 1
            && operands.views().any(|view| !(view.bytes / batch).is_multiple_of(4))
        {
            target.isa = target.isa.min(Isa::Thumb2);
        }
        let Offered { tuned, general, lesser } =
            self.offered.get_or_init(|| Offered::new(spec, target));

        let price = |candidate: &Candidate| {
            let mut flash: usize = candidate.constants.iter().map(Vec::len).sum();
            if goal.cycles_per_flash_byte > 0.0 {
                flash += code::loop_bytes(&*candidate.kernel, goal.target);
            }
            let cycles = operands.cycles(candidate, window, lowering);
            cycles + goal.cycles_per_flash_byte * flash as f64
        };
        // Only a flash budget can make the general kernel worth having beside a tuned one.
        let best = tuned.iter().min_by(|a, b| price(a).total_cmp(&price(b)));
        match best.filter(|best| goal.cycles_per_flash_byte == 0.0 || price(best) <= price(general))
        {
            // An LSTM's lesser loops take three times as long as its own.
            Some(best) => (best, *lesser && matches!(spec, Spec::Lstm(_))),
            None => (general, target.isa != Isa::Portable),
        }
    }

    /// Pushes a task for each image, with the cheapest candidate.
    pub fn lower(&self, spec: Spec, mut operands: Operands, lowering: &mut Lowering) {
        let spec = spec.normalized(&mut operands.batch);
        let (candidate, general) = self.choose(&spec, &operands, lowering);
        let constants: Vec<_> =
            candidate.constants.iter().map(|bytes| lowering.constant(bytes).whole()).collect();
        let (window, batch, in_place) =
            (spec.window(), operands.batch, matches!(spec, Spec::Add(..)));
        let (units, unit_bytes) = operands.divide(candidate.units, window);
        let access = |input: View| match (&spec, candidate.units, &window) {
            (Spec::Transposed(spec), ..) => input.with(spec.source),
            (_, Units::Pixels, Some(window)) => input.windowed(window, window.columns.output),
            (_, Units::Rows, Some(window)) => input.windowed(window, 1),
            (_, Units::RowRuns(rows), Some(window)) => {
                input.with(input.windowed(window, 1).access.in_runs(rows))
            }
            (_, Units::Pointwise, _) => input.linear(input.bytes / units),
            (_, Units::Pieces(length), _) => input.linear(length),
            _ if in_place => input.linear(unit_bytes),
            _ => input.whole(),
        };
        // Each run or piece of a dense layer has weights of its own.
        let weights = operands.stored.iter().chain(&constants).map(|used| used.view.bytes);
        let ordered = matches!(candidate.units, Units::Pieces(_));
        let weight_bytes =
            if ordered || matches!(candidate.units, Units::Runs(_)) { 0 } else { weights.sum() };
        for image in 0..batch {
            let output = operands.output.share(image, batch);
            let mut task = Task::shared(candidate.kernel.clone(), units, candidate.cost)
                .macs(operands.macs / batch as u64)
                .write(if ordered { output.whole() } else { output.linear(unit_bytes) });
            task.inputs
                .extend(operands.inputs.iter().map(|input| access(input.share(image, batch))));
            task.inputs.extend(operands.stored.iter().chain(&constants));
            if ordered {
                task.outputs.push(lowering.temporary(candidate.scratch_bytes, 4).whole());
            } else if candidate.scratch_bytes > 0 {
                task.outputs.push(lowering.scratch(candidate.scratch_bytes).whole());
            }
            lowering.push(Task { general, in_place, ordered, weight_bytes, ..task });
            if lowering.is_full() {
                break;
            }
        }
    }
}
