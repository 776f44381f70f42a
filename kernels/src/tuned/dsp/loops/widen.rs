//! What the loops that sign-extend pixels to halfwords have in common: the macro `widen`.
//!
//! Each whole word of a pixel's channels comes out in the order 0, 2, 1, 3, and the channels left
//! over follow as they are. A *bytewise* pixel is taken to have no whole words. Halfwords are only
//! copied.

use crate::tuned::dsp::Values;

/// The channels of a block.
pub const BLOCK: usize = 60;
/// The blocks are counted in 16 bits.
pub(super) const MAX_CHANNELS: usize = BLOCK << 15;

/// How a pixel is divided: a long one starts with a loop over blocks.
#[derive(Clone, Copy, Debug)]
pub struct Blocks {
    /// The passes of that loop, or none.
    pub blocks: usize,
    /// The channels that follow, as straight code.
    pub after_blocks: usize,
}

impl Blocks {
    /// The division of a pixel of `channels`.
    pub const fn of(channels: usize) -> Self {
        let blocks = if channels >= 2 * BLOCK { channels / BLOCK } else { 0 };
        Self { blocks, after_blocks: channels - blocks * BLOCK }
    }
}

/// The loads that a pixel takes: its words, then its other values.
pub const fn loads(channels: usize, bytewise: bool, values: Values) -> [usize; 2] {
    let per_word = values.count(4);
    if bytewise { [0, channels] } else { [channels / per_word, channels % per_word] }
}

/// Which of a pixel's `channels` the widened halfword at `index` holds.
pub const fn source(index: usize, channels: usize, in_order: bool) -> usize {
    if !in_order && index / 4 < channels / 4 && matches!(index % 4, 1 | 2) {
        index ^ 3
    } else {
        index
    }
}

/// The twin of widening one pixel.
pub(super) fn pixel(from: &[i8], to: &mut [i16], bytewise: bool, values: Values) {
    let (channels, in_order) = (to.len(), bytewise || values != Values::Int8);
    for (index, to) in to.iter_mut().enumerate() {
        *to = values.load(from, source(index, channels, in_order) * values.size()).unwrap_or(0);
    }
}
