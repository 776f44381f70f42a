//! Packs layers for the kernels of the DSP extension. Costs are cycles of a Cortex-M4.

mod conv;
mod dense;
mod depthwise;
mod depthwise_3x3;
mod pointwise;
mod pool;
mod rescale;
mod stream;

use dunnock_kernels::base::{Axis, Window};
use dunnock_kernels::tuned::dsp::{Clamp, Depthwise, Routine, Shape, TileRun};

use super::{Candidate, DepthwiseSpec, Spec};
use crate::target::Target;
use crate::task::{Kernel, Literal, Markers, literal, struct_literal};

pub fn offer(spec: &Spec<'_>, _: &Target) -> Vec<Candidate> {
    match *spec {
        Spec::Conv(spec) => pointwise::candidate(spec)
            .map_or_else(|| conv::candidates(spec), |pointwise| vec![pointwise]),
        Spec::Depthwise(spec) => {
            depthwise_3x3::candidate(spec).into_iter().chain(depthwise::candidate(spec)).collect()
        }
        Spec::Dense(filters) => dense::candidate(filters).into_iter().collect(),
        Spec::Pool(spec) => pool::candidate(spec).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// The assembly adds constants of up to 28 bits to its addresses.
const MAX_STEP: usize = 1 << 26;

/// The pass that a clamp needs, if saturating to a byte does not do it.
fn clamp(min: i32, max: i32) -> Option<Routine<Clamp>> {
    ((min, max) != (-128, 127)).then(|| Routine::twin(Clamp { min: min as i8, max: max as i8 }))
}

/// The cycles of that pass for each output.
fn clamp_cycles(clamp: Option<Routine<Clamp>>) -> f64 {
    if clamp.is_some() { 2.5 } else { 0.0 }
}

/// An image of one column as one row, which has the same bytes.
fn as_line(window: Window) -> Option<Window> {
    let Axis { input, output, filter, padding, .. } = window.columns;
    ((input, output, filter, padding) == (1, 1, 1, 0))
        .then_some(Window { rows: Axis::pointwise(1), columns: window.rows })
}

/// The output channels in the order of a depthwise kernel's records.
fn record_order(spec: &DepthwiseSpec) -> impl Iterator<Item = usize> {
    let DepthwiseSpec { input_channels, multiplier, .. } = *spec;
    (0..multiplier).flat_map(move |copy| (0..input_channels).map(move |at| at * multiplier + copy))
}

impl<S: Shape> Literal for Routine<S> {
    fn literal(&self, _: &mut Markers) -> String {
        let arguments = self.shape().arguments().into_iter().map(|value| format!("{value:?}"));
        let arguments = arguments.collect::<Vec<_>>().join(", ");
        format!("kernels::tuned::dsp::{}::routine::<{arguments}>()", S::NAME)
    }
}

impl Kernel for Depthwise<Vec<TileRun>> {
    fn name(&self) -> &'static str {
        "dsp::Depthwise"
    }
}

impl Literal for Depthwise<Vec<TileRun>> {
    fn literal(&self, markers: &mut Markers) -> String {
        let Self { window, line, runs, clamp } = self;
        let fields = [
            ("window", window.literal(markers)),
            ("line", line.literal(markers)),
            ("runs", runs.literal(markers)),
            ("clamp", clamp.literal(markers)),
        ];
        let path = format!(
            "kernels::tuned::dsp::Depthwise::<[kernels::tuned::dsp::TileRun; {}]>",
            runs.len()
        );
        struct_literal(path, &fields)
    }
}

literal!(tuned::dsp::Conv {
    window,
    line,
    input_channels,
    zero_point,
    groups,
    group_outputs,
    group_words,
    strip,
    phases,
    column_step,
    window_step,
    widen,
    pairs,
    single,
    clamp,
});
literal!(tuned::dsp::Dense { single, clamp });
literal!(tuned::dsp::Depthwise3x3 { rows, middle_end, depth, top, middle, bottom, clamp });
literal!(tuned::dsp::Pointwise { outputs, pairs, single, clamp });
literal!(tuned::dsp::Pool { window, reduce, clamp });
literal!(tuned::dsp::TileRun { end, tile });
