//! What the depthwise routine unrolls, and how its stream and scratch are laid out.

use super::Form;

/// How the outputs that are computed together map onto the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// Sixteen channels.
    Sixteen,
    /// Eight channels.
    Eight,
    /// Sixteen channels of two neighbouring pixels, taken as one pixel of twice the channels. The
    /// stride must be one, and a row at least as long as the window.
    TwoPixels,
    /// Eight input channels, with two filters each.
    Doubled,
    /// Four input channels, with four filters each.
    Quadrupled,
}

impl Lanes {
    /// Every mapping, at the index of `lanes as u8`.
    pub const ALL: [Self; 5] =
        [Self::Sixteen, Self::Eight, Self::TwoPixels, Self::Doubled, Self::Quadrupled];

    /// The outputs in a group.
    pub const fn outputs(self) -> usize {
        if matches!(self, Self::Eight) { 8 } else { 16 }
    }

    /// The base-two logarithm of the outputs that read one input.
    pub const fn sharing(self) -> u32 {
        match self {
            Self::Sixteen | Self::Eight | Self::TwoPixels => 0,
            Self::Doubled => 1,
            Self::Quadrupled => 2,
        }
    }
}

/// What a [`Taps`](super::Taps) unrolls.
///
/// The filters are a stream of groups of output channels: the biases in lane order; for each tap,
/// row by row, the weights in channel order; then the vectors of [`Form::vectors`] for every four
/// lanes. The last group overlaps the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TapsShape {
    /// The filter's height.
    pub rows: usize,
    /// The filter's width.
    pub columns: usize,
    /// What a group holds.
    pub lanes: Lanes,
    /// The output channels that the last group shares with the one before.
    pub overlap: usize,
    /// Whether the products of neighbouring taps are added in 16 bits. That holds them unless both
    /// weights are -128.
    pub paired: bool,
    /// The requantization.
    pub form: Form,
}

impl TapsShape {
    /// The number of taps.
    pub const fn taps(&self) -> usize {
        self.rows.wrapping_mul(self.columns)
    }

    /// Whether the taps' addresses are read from a table. Registers hold nine, but a load of fewer
    /// than sixteen bytes can use only the low ones.
    pub const fn is_tabled(&self) -> bool {
        self.taps() > 9 || !matches!(self.lanes, Lanes::Sixteen | Lanes::TwoPixels)
    }

    /// The words that a group takes in the stream.
    pub const fn group_words(&self) -> usize {
        let quad = self.taps().wrapping_add(self.form.vectors().wrapping_add(1).wrapping_mul(4));
        quad.wrapping_mul(self.lanes.outputs() / 4)
    }

    /// The words that start the scratch: each tap's address, three for the spill of a vector store
    /// and, with a table, each tap's offset.
    pub(super) const fn table_words(&self) -> usize {
        self.taps().wrapping_mul(if self.is_tabled() { 2 } else { 1 }).wrapping_add(3)
    }

    /// The pixels of zero points that follow: one for taps in the padding and, for two pixels at a
    /// time, one for each row's tap that is half in it.
    pub(super) const fn padding_pixels(&self) -> usize {
        if matches!(self.lanes, Lanes::TwoPixels) { self.rows.wrapping_add(1) } else { 1 }
    }
}
