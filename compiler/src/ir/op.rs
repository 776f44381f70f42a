//! The closed list of operators.

use std::ops::RangeInclusive;

use dunnock_core::DType;

use super::control::{Assign, Branch, Custom, Expect, Merge, Read, Shift, Store};
use super::detection::{Detection, Suppression};
use super::elementwise::{AddN, Binary, Conversion, Select, Table, Unary};
use super::movement::{
    BatchToSpace, Bitcast, Gather, Join, MirrorPad, Pad, Rearrange, Reshape, Resize,
    ReverseSequence, Scatter, Slice, SpaceToBatch, Update,
};
use super::normalize::Normalize;
use super::recurrent::{Lstm, Svdf};
use super::reduce::{Arg, CumulativeSum, Pool, Reduction, TopK};
use super::signal::Signal;
use super::weighted::{Conv, Conv3d, Dense, MatMul, TransposedConv};
use super::{ANY_TYPE, Check, Shape, Site};
use crate::base::Problem;

/// What makes a node valid. [`Site`] calls each method only if those before it found nothing wrong.
pub(super) trait Rules {
    /// How many inputs the operator takes.
    fn inputs(&self) -> RangeInclusive<usize> {
        1..=1
    }

    /// The types of the first input.
    fn types(&self) -> &'static [DType] {
        ANY_TYPE
    }

    /// See [`Site::passed_inputs`].
    fn passed_inputs(&self) -> usize {
        0
    }

    /// The shape of each output, from the inputs and the operator's fields alone. Lengths may
    /// saturate, as a result beyond the limits is refused.
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem>;

    /// Checks types and quantization. Every problem is reported.
    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        same_types(site)
    }
}

/// Checks that the outputs, and the inputs that pass through to them, have the first input's type.
pub(super) fn same_types(site: Site<'_>) -> Vec<Check> {
    let tensors = site.inputs().take(site.passed_inputs()).chain(site.outputs());
    tensors.map(|tensor| tensor.expect_type(&[site.input(0).dtype])).collect()
}

macro_rules! operators {
    ($($name:ident)*) => {
        /// An operator with its options, as plain data. Axes, margins, permutations and slices are
        /// fields, and never inputs.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Op {
            $($name($name),)*
        }

        impl Op {
            pub(super) fn rules(&self) -> &dyn Rules {
                match self {
                    $(Self::$name(op) => op,)*
                }
            }

            pub fn kind(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                }
            }

            /// The operator's own value, for printing.
            pub(super) fn fields(&self) -> &dyn std::fmt::Debug {
                match self {
                    $(Self::$name(op) => op,)*
                }
            }
        }

        $(impl From<$name> for Op {
            fn from(op: $name) -> Self {
                Self::$name(op)
            }
        })*
    };
}

operators! {
    Conv Conv3d Dense MatMul TransposedConv
    AddN Binary Conversion Select Table Unary
    Normalize
    Arg CumulativeSum Pool Reduction TopK
    BatchToSpace Bitcast Gather Join MirrorPad Pad Rearrange Reshape Resize ReverseSequence Scatter Slice
    SpaceToBatch Update
    Lstm Svdf
    Detection Suppression Signal
    Assign Branch Custom Expect Merge Read Shift Store
}
