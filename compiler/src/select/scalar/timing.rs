//! What the scalar loops cost, in modelled cycles, for choosing kernels and band sizes.

use dunnock_kernels::tuned::scalar::RESCALED_PIXELS;

/// The cycles of each piece of work on one core.
pub struct Timing {
    /// Calling one assembly loop, with its checks.
    pub call: f64,
    /// One multiply-accumulate of a convolution, in tiles of two, four and six pixels.
    pub conv: [f64; 3],
    /// One multiply-accumulate of a dense layer.
    pub dense: f64,
    /// One multiply-accumulate of a depthwise layer with any window.
    pub tap: f64,
    /// One output of a 3x3 depthwise layer, at strides 1 and 2.
    pub line: [f64; 2],
    /// Gathering one input from a run.
    pub run: f64,
    /// Gathering one input by its offset, inside the image and at its edge.
    pub element: [f64; 2],
    /// Rescaling one output.
    pub rescale: f64,
    /// Starting a channel, in the loop that sums it and the one that rescales it.
    pub channel: f64,
    /// One element of an ADD.
    pub add: f64,
    /// One channel of four taps of a pool.
    pub fold: f64,
}

pub const CORTEX_M0PLUS: Timing = Timing {
    call: 180.0,
    conv: [3.8, 3.0, 2.7],
    dense: 3.95,
    tap: 6.7,
    line: [38.0, 50.0],
    run: 5.0,
    element: [6.0, 15.0],
    rescale: 14.0,
    channel: 80.0,
    add: 19.0,
    fold: 24.0,
};

pub const CORTEX_M3: Timing = Timing {
    call: 130.0,
    conv: [3.2, 2.6, 2.37],
    dense: 2.9,
    tap: 5.2,
    line: [27.0, 35.0],
    run: 2.7,
    element: [3.4, 11.0],
    rescale: 12.0,
    channel: 55.0,
    add: 9.0,
    fold: 21.0,
};

impl Timing {
    /// Everything but the products, for `pixels` of `channels` that are summed `block` at a time.
    pub fn outputs(&self, pixels: usize, channels: usize, block: usize) -> f64 {
        let calls = (1 + pixels.div_ceil(RESCALED_PIXELS)) * channels.div_ceil(block);
        (self.channel + self.rescale * pixels as f64) * channels as f64 + self.call * calls as f64
    }
}
