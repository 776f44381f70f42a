//! The operators. Each has one [`Registration`], which reads its options into an [`Operator`].

mod activation;
mod check;
mod control;
pub mod conv;
mod custom;
mod detection;
pub mod elementwise;
mod lstm;
pub mod movement;
mod normalize;
pub mod reduce;
mod registry;
mod reshape;
mod site;
mod sliding;
mod svdf;
mod weighted;

use std::any::Any;

pub use activation::Activation;
pub use control::{Assign, Branch, Identity, Merge};
pub use conv::Conv;
pub use detection::Detection;
pub use registry::{Imported, Registration, import, operator_table};
pub use reshape::Reshape;
pub use site::Site;
pub use sliding::{Padding, Sliding};

pub use crate::base::Problem;
use crate::lower::Lowering;

/// Every operator, by family.
#[rustfmt::skip]
const FAMILIES: &[&[Registration]] = &[
    conv::OPERATORS,
    elementwise::add_n::OPERATORS,
    elementwise::binary::OPERATORS,
    elementwise::convert::OPERATORS,
    elementwise::select::OPERATORS,
    elementwise::unary::OPERATORS,
    normalize::OPERATORS,
    reduce::axes::OPERATORS,
    reduce::pool::OPERATORS,
    reduce::scan::OPERATORS,
    detection::OPERATORS,
    lstm::OPERATORS,
    movement::block::OPERATORS,
    movement::gather::OPERATORS,
    movement::join::OPERATORS,
    movement::known::OPERATORS,
    movement::pad::OPERATORS,
    movement::reorder::OPERATORS,
    movement::resize::OPERATORS,
    movement::slice::OPERATORS,
    movement::space_batch::OPERATORS,
    reshape::OPERATORS,
    svdf::OPERATORS,
    weighted::conv3d::OPERATORS,
    weighted::matmul::OPERATORS,
    weighted::transposed::OPERATORS,
];

/// The length of each axis.
pub type Shape = Vec<usize>;

/// The outcome of checking one thing about an operator.
pub type Check = Result<(), Problem>;

/// An operator with its options.
///
/// The importer checks the operands against the [`Registration`], then calls the methods in the
/// order below, each only if all before it found nothing wrong. A node whose outputs are all empty
/// is dropped after `verify`; one with an empty input and other outputs is lowered.
pub trait Operator: Any {
    /// The shape of each output. Here alone, the site's outputs have their declared shapes, which
    /// may be stale. Lengths may saturate: the importer refuses a result beyond the limits.
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem>;

    /// Checks types and quantization. Every problem is reported.
    fn verify(&self, site: Site<'_>) -> Vec<Check>;

    /// The outputs' bytes, if they are known although an input is not. A node whose inputs are all
    /// constant needs none of this: it is lowered and run at build time.
    fn fold(&self, _site: Site<'_>) -> Option<Vec<Vec<u8>>> {
        None
    }

    /// Pushes the tasks that write every byte of the outputs, or aliases them. Passes may have
    /// changed the node since it was verified.
    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check;

    /// Whether it does more than write its outputs, so that it is neither folded nor dropped.
    fn has_effects(&self, site: Site<'_>) -> bool {
        site.inputs().any(|input| input.is_state())
    }
}
