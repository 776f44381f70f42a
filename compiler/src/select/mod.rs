//! Kernel selection: each instruction set offers candidates for a layer, and the cheapest runs.

mod choose;
mod dots;
mod dsp;
mod elementwise;
mod float;
mod front_end;
mod general;
mod geometry;
mod helium;
mod int16;
mod linear_add;
mod lstm;
mod matmul;
mod numbers;
mod scalar;
mod spec;
mod svdf;

use std::rc::Rc;

pub use choose::{Candidates, Operands};
pub use elementwise::{Elementwise, ZipSpec};
pub use float::zip as float_zip;
pub use front_end::FrontEndKernel;
pub use geometry::{as_line, edge_share, is_padded, upright};
pub use int16::{Int16Channel, Int16Filters, Rounding};
pub use linear_add::LinearAdd;
pub use lstm::{LstmNumbers, LstmSpec};
pub use numbers::{Arithmetic, Filters, FloatFilters, Numbers, Stored, channels, fold_zero_point};
pub use spec::{
    AddSpec, Conv3dSpec, ConvSpec, DepthwiseSpec, MatMulSpec, PoolSpec, Spec, TransposedSpec,
    WidePoolSpec, WideRange,
};
pub use svdf::feature_sums;

use crate::target::{Isa, Target};
use crate::task::{Cost, Kernel};

/// Makes the candidates that give the exact result for a layer, which may be none. A candidate for
/// a sum must be able to run in place, over either input or both.
type Offer = fn(&Spec, &Target) -> Vec<Candidate>;

/// Every offer, best first, with the instruction sets that take it. The first that has anything for a
/// layer gets it, and the general kernel at the end takes any.
const OFFERS: [(&[Isa], Offer); 5] = [
    (&[Isa::Helium, Isa::Dsp], float::offer),
    (&[Isa::Helium], helium::offer),
    (&[Isa::Helium, Isa::Dsp], dsp::offer),
    (&[Isa::Helium, Isa::Dsp, Isa::Thumb2, Isa::Thumb1], scalar::offer),
    (&Isa::ALL, general::offer),
];

/// A kernel that can compute a layer. Its inputs are the layer's tensors and then `constants`; its
/// outputs are the result and then the scratch, if it has any.
pub struct Candidate {
    pub kernel: Rc<dyn Kernel>,
    pub units: Units,
    pub cost: Cost,
    /// Packed weights and the like, each passed whole.
    pub constants: Vec<Vec<u8>>,
    pub scratch_bytes: usize,
}

/// What a candidate's units are, and so which input bytes a band is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Units {
    /// Output pixels, given the whole input rows under their windows.
    Pixels,
    /// Output rows, given the whole input rows under their windows.
    Rows,
    /// Runs of this many output rows, of which the last may be short, given the same.
    RowRuns(usize),
    /// The pixels of a pointwise convolution, given exactly their own input pixels.
    Pointwise,
    /// Runs of this many bytes of output, of which the last may be short. A dense layer is given its whole
    /// input, and an elementwise one the matching runs.
    Runs(usize),
    /// Pieces of this many bytes of a dense layer's input, in order. Its scratch lasts from band to band.
    Pieces(usize),
}
