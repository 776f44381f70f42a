//! What the loops that sign-extend pixels to halfwords have in common: the macro `widen`.
//!
//! Each whole word of a pixel's channels comes out in the order 0, 2, 1, 3, and the channels left
//! over follow as they are. A *bytewise* pixel is taken to have no whole words.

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

/// The loads that a pixel takes: its words, then its bytes.
pub const fn loads(channels: usize, bytewise: bool) -> [usize; 2] {
    if bytewise { [0, channels] } else { [channels / 4, channels % 4] }
}

/// Which of a pixel's `channels` the widened halfword at `index` holds.
pub const fn source(index: usize, channels: usize, bytewise: bool) -> usize {
    let [words, _] = loads(channels, bytewise);
    if index / 4 < words && matches!(index % 4, 1 | 2) { index ^ 3 } else { index }
}

/// The twin of widening one pixel.
pub(super) fn pixel(from: &[i8], to: &mut [i16], bytewise: bool) {
    for (index, to) in to.iter_mut().enumerate() {
        *to = from.get(source(index, from.len(), bytewise)).map_or(0, |&value| value.into());
    }
}
