//! Reductions, pools and scans.

use super::source::{integer, lengths};
use super::{Read, Reader, Source};
use crate::base::Problem;
use crate::import::tflite::schema::{builtin, options};
use crate::ir::detection::Suppression;
use crate::ir::reduce::{Arg, Combine, CumulativeSum, Pool, Pooling, Reduction, TopK};

const INDEX: &str = "Constant axis; gives int32 or int64";
const SUPPRESSION: &str = "Constant count and thresholds; unused slots are zero";

macro_rules! reduction {
    ($name:ident, $combine:expr) => {
        Reader::new(builtin::$name, $combine.types(), |source| reduction(source, $combine))
            .inputs(2, 2)
            .note("Constant axes")
    };
}

pub const READERS: &[Reader] = &[
    reduction!(MEAN, Combine::Mean),
    reduction!(SUM, Combine::Sum),
    reduction!(REDUCE_PROD, Combine::Product),
    reduction!(REDUCE_MAX, Combine::Greatest),
    reduction!(REDUCE_MIN, Combine::Least),
    reduction!(REDUCE_ANY, Combine::Any),
    reduction!(REDUCE_ALL, Combine::All),
    Reader::new(builtin::AVERAGE_POOL_2D, Pooling::Average.types(), |source| {
        pool(source, Pooling::Average)
    }),
    Reader::new(builtin::MAX_POOL_2D, Pooling::Max.types(), |source| pool(source, Pooling::Max)),
    Reader::new(builtin::L2_POOL_2D, Pooling::L2.types(), |source| pool(source, Pooling::L2)),
    // The type of the index is the output tensor's, which the options only repeat.
    Reader::new(builtin::ARG_MAX, Arg::TYPES, |source| arg(source, true)).inputs(2, 2).note(INDEX),
    Reader::new(builtin::ARG_MIN, Arg::TYPES, |source| arg(source, false)).inputs(2, 2).note(INDEX),
    Reader::new(builtin::TOPK_V2, TopK::TYPES, |source| {
        source.node(TopK { count: lengths(source.input(1), 1)?[0] }, [0])
    })
    .inputs(2, 2)
    .outputs(2, 2)
    .note("Constant count; gives int32 indices"),
    Reader::new(builtin::NON_MAX_SUPPRESSION_V4, Suppression::TYPES, suppression)
        .inputs(5, 5)
        .outputs(2, 2)
        .note(SUPPRESSION),
    Reader::new(builtin::NON_MAX_SUPPRESSION_V5, Suppression::TYPES, suppression)
        .inputs(6, 6)
        .outputs(3, 3)
        .note(SUPPRESSION),
    Reader::new(builtin::CUMSUM, CumulativeSum::TYPES, cumulative_sum)
        .inputs(2, 2)
        .note("Constant axis"),
];

/// An axis may be listed twice, and a scalar takes any.
fn reduction(source: &Source<'_>, combine: Combine) -> Read {
    let (input, listed) = (source.input(0), source.input(1).integers()?);
    let axes = listed.into_iter().filter(|_| input.rank() > 0).map(|axis| input.axis(axis));
    let mut axes: Vec<_> = axes.collect::<Result<_, _>>()?;
    axes.sort_unstable();
    axes.dedup();
    source.node(
        Reduction { combine, axes, keeps_axes: source.flag(options::reducer::KEEP_DIMS)? },
        [0],
    )
}

fn pool(source: &Source<'_>, pooling: Pooling) -> Read {
    use options::pool_2d as field;
    source.as_is(Pool {
        pooling,
        rows: source.sliding(field::PADDING, field::STRIDE_H, None)?,
        columns: source.sliding(field::PADDING, field::STRIDE_W, None)?,
        filter: [
            source.cells(field::FILTER_HEIGHT, 0, "filter height")?,
            source.cells(field::FILTER_WIDTH, 0, "filter width")?,
        ],
        activation: source.activation(field::FUSED_ACTIVATION_FUNCTION)?,
    })
}

/// The axis of input 0 that input 1 names.
fn axis(source: &Source<'_>) -> Result<usize, Problem> {
    source.input(0).axis(integer(source.input(1))?)
}

fn arg(source: &Source<'_>, greatest: bool) -> Read {
    source.node(Arg { axis: axis(source)?, greatest }, [0])
}

fn cumulative_sum(source: &Source<'_>) -> Read {
    let (exclusive, reverse) =
        (source.flag(options::cumsum::EXCLUSIVE)?, source.flag(options::cumsum::REVERSE)?);
    source.node(CumulativeSum { axis: axis(source)?, exclusive, reverse }, [0])
}

fn suppression(source: &Source<'_>) -> Read {
    let number = |index| {
        let tensor = source.input(index);
        tensor.expect_weights(dunnock_core::DType::Float32).and(tensor.expect_elements(1))?;
        Ok::<_, Problem>(tensor.values::<f32>()?[0])
    };
    let sigma = source.optional(5).map(|_| number(5)).transpose()?;
    let (count, overlap_threshold, score_threshold) =
        (lengths(source.input(2), 1)?[0], number(3)?, number(4)?);
    source.node(Suppression { count, overlap_threshold, score_threshold, sigma }, [0, 1])
}
