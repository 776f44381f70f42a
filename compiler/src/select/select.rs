//! Picks a candidate for each int8 layer and binds it to its operands.

use dunnock_kernels::base::{Axis, Window};

use super::{
    AddSpec, Candidate, ConvSpec, DepthwiseSpec, Filters, OFFERS, PoolSpec, Spec, Units, general,
};
use crate::lower::Lowering;
use crate::target::Isa;
use crate::task::{Task, View};

/// How much slower a kernel may be, if that keeps its scratch from adding much to the model's RAM.
const LEAN_TIME: f64 = 1.2;

/// The tensors of a layer, each holding `batch` images or vectors.
#[derive(Clone, Copy)]
struct Tensors<'a> {
    inputs: &'a [View],
    output: View,
    batch: usize,
    /// `None` for a layer that slides no window.
    window: Option<Window>,
    /// The multiply-accumulates behind one output element.
    depth: usize,
    elementwise: bool,
}

impl Lowering {
    /// Lowers an int8 convolution of `batch` images.
    pub fn conv(&mut self, mut spec: ConvSpec, input: View, output: View, mut batch: usize) {
        if spec.is_pointwise() && batch > 1 {
            spec.window.rows = Axis::pointwise(batch * spec.window.rows.input);
            batch = 1;
        }
        spec.window = upright(spec.window);
        let covers = |axis: Axis| {
            (axis.filter, axis.extent(), axis.padding, axis.output)
                == (axis.input, axis.input, 0, 1)
        };
        if spec.groups == 1 && covers(spec.window.rows) && covers(spec.window.columns) {
            return self.dense(spec.filters, input, output, batch);
        }
        let tuned = self.offers(&[Spec::Conv(&spec)]);
        let tensors = Tensors::windowed(&input, output, batch, spec.window, spec.filters.depth());
        self.choose(tuned, general::conv(&spec), tensors);
    }

    /// Lowers an int8 depthwise convolution of `batch` images.
    pub fn depthwise(&mut self, mut spec: DepthwiseSpec, input: View, output: View, batch: usize) {
        spec.window = upright(spec.window);
        let as_conv = (spec.input_channels == 1).then(|| {
            let filters = spec.filters.clone();
            ConvSpec { window: spec.window, input_channels: 1, groups: 1, filters }
        });
        let specs: Vec<_> =
            as_conv.iter().map(Spec::Conv).chain([Spec::Depthwise(&spec)]).collect();
        let tuned = self.offers(&specs);
        let tensors = Tensors::windowed(&input, output, batch, spec.window, spec.filters.depth());
        self.choose(tuned, general::depthwise(&spec), tensors);
    }

    /// Lowers an int8 dense layer over `rows` input vectors.
    pub fn dense(&mut self, filters: Filters, input: View, output: View, rows: usize) {
        let depth = filters.depth();
        if rows > 1 {
            let window = Window { rows: Axis::pointwise(rows), columns: Axis::pointwise(1) };
            let spec = ConvSpec { window, input_channels: depth, groups: 1, filters };
            return self.conv(spec, input, output, 1);
        }
        let tuned = self.offers(&[Spec::Dense(&filters)]);
        let inputs = &[input];
        let tensors = Tensors { inputs, output, batch: 1, window: None, depth, elementwise: false };
        self.choose(tuned, general::dense(&filters), tensors);
    }

    /// Lowers the sum of two int8 tensors of one shape; `general` is the portable kernel.
    pub fn add(&mut self, spec: &AddSpec, general: Candidate, inputs: [View; 2], output: View) {
        let tuned = self.offers(&[Spec::Add(spec)]);
        let inputs = &inputs;
        let tensors =
            Tensors { inputs, output, batch: 1, window: None, depth: 0, elementwise: true };
        self.choose(tuned, general, tensors);
    }

    /// Lowers an int8 pool of `batch` images; `general` makes the portable kernel.
    pub fn pool(
        &mut self,
        mut spec: PoolSpec,
        general: impl FnOnce(&PoolSpec) -> Candidate,
        (input, output): (View, View),
        batch: usize,
    ) {
        spec.window = upright(spec.window);
        let tuned = self.offers(&[Spec::Pool(&spec)]);
        self.choose(
            tuned,
            general(&spec),
            Tensors::windowed(&input, output, batch, spec.window, 0),
        );
    }

    fn offers(&self, specs: &[Spec<'_>]) -> Vec<Candidate> {
        let target = self.target();
        let offers = OFFERS.iter().filter(|(sets, _)| sets.contains(&target.isa));
        let mut offered = offers.map(|(_, offer)| {
            specs.iter().flat_map(|spec| offer(spec, &target)).collect::<Vec<_>>()
        });
        offered.find(|candidates| !candidates.is_empty()).unwrap_or_default()
    }

    fn choose(&mut self, tuned: Vec<Candidate>, general: Candidate, tensors: Tensors<'_>) {
        // The largest tensor sets the least RAM that the model needs. A quarter more is not much.
        let (largest, own) = (self.largest_tensor_bytes(), tensors.largest_bytes());
        let room = largest.saturating_sub(own) + (largest / 4).max(1024);
        let price = |candidate: &Candidate| {
            let (units, _) = tensors.divide(candidate.units);
            let flash: usize = candidate.constants.iter().map(Vec::len).sum();
            let mut cycles = candidate.cost.total(units, units) * tensors.batch as f64;
            if let (true, Some(window)) = (self.prefers_streaming(), tensors.window) {
                // Fused layers run about a row at a time, and their scratch competes with the rows.
                let row = units.div_ceil(window.rows.output);
                let share =
                    candidate.scratch_bytes as f64 / (2 * tensors.output.bytes + 1024) as f64;
                cycles = candidate.cost.total(units, row) * tensors.batch as f64 * (1.0 + share);
            }
            if candidate.scratch_bytes > room {
                cycles *= LEAN_TIME;
            }
            cycles + self.cycles_per_flash_byte() * flash as f64
        };
        // Only a flash budget can make the general kernel worth having beside a tuned one.
        let best = tuned.into_iter().min_by(|a, b| price(a).total_cmp(&price(b)));
        let best = best
            .filter(|best| self.cycles_per_flash_byte() == 0.0 || price(best) <= price(&general));
        let slow = best.is_none() && self.target().isa != Isa::Portable;
        self.bind(best.unwrap_or(general), slow, tensors);
    }

    fn bind(&mut self, candidate: Candidate, slow: bool, tensors: Tensors<'_>) {
        let constants: Vec<_> =
            candidate.constants.iter().map(|bytes| self.constant(bytes)).collect();
        let (units, unit_bytes) = tensors.divide(candidate.units);
        for image in 0..tensors.batch {
            let output = tensors.output.share(image, tensors.batch);
            let mut task = Task::shared(candidate.kernel.clone(), units, candidate.cost)
                .macs(output.bytes as u64 * tensors.depth as u64)
                .write(output.linear(unit_bytes));
            for input in tensors.inputs.iter().map(|input| input.share(image, tensors.batch)) {
                task.inputs.push(match (candidate.units, &tensors.window) {
                    (Units::Pixels, Some(window)) => input.windowed(window, window.columns.output),
                    (Units::Rows, Some(window)) => input.windowed(window, 1),
                    (Units::RowRuns(rows), Some(window)) => {
                        input.with(input.windowed(window, 1).access.in_runs(rows))
                    }
                    (Units::Pointwise, _) => input.linear(input.bytes / units),
                    _ if tensors.elementwise => input.linear(unit_bytes),
                    _ => input.whole(),
                });
            }
            task.inputs.extend(constants.iter().map(|constant| constant.whole()));
            if candidate.scratch_bytes > 0 {
                task.outputs.push(self.scratch(candidate.scratch_bytes).whole());
            }
            self.push(Task { slow, in_place: tensors.elementwise, ..task });
        }
    }
}

impl<'a> Tensors<'a> {
    fn windowed(input: &'a View, output: View, batch: usize, window: Window, depth: usize) -> Self {
        let inputs = std::slice::from_ref(input);
        Self { inputs, output, batch, window: Some(window), depth, elementwise: false }
    }

    fn largest_bytes(&self) -> usize {
        self.inputs.iter().map(|input| input.bytes).fold(self.output.bytes, usize::max)
    }

    /// The number of units in one image, and the output bytes of each.
    fn divide(&self, units: Units) -> (usize, usize) {
        let bytes = self.output.bytes / self.batch;
        let count = match (units, &self.window) {
            (Units::Runs(length), _) => return (bytes.div_ceil(length), length),
            (Units::RowRuns(length), Some(Window { rows, .. })) => {
                return (rows.output.div_ceil(length), bytes / rows.output * length);
            }
            (Units::Rows, Some(window)) => window.rows.output,
            (_, Some(window)) => window.pixels(),
            (_, None) => 1,
        };
        (count, bytes / count)
    }
}

/// Turns an image of one row, as Conv1D makes, into one column. The bytes are the same, and bands
/// then divide the time axis.
pub fn upright(window: Window) -> Window {
    let Axis { input, output, filter, padding, .. } = window.rows;
    if (input, output, filter, padding) == (1, 1, 1, 0) {
        Window { rows: window.columns, columns: Axis::pointwise(1) }
    } else {
        window
    }
}
