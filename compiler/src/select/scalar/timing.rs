//! What the scalar loops cost, in modelled cycles, for choosing kernels and band sizes.

use dunnock_kernels::tuned::scalar::loops::Requantize;

/// The cycles of each piece of work on one core.
pub struct Timing {
    /// Calling one assembly loop, with its checks.
    pub call: f64,
    /// One multiply-accumulate of a convolution, in tiles of two, four and six pixels.
    pub gemm: [f64; 3],
    /// One multiply-accumulate of a dense layer.
    pub gemv: f64,
    /// One multiply-accumulate of a depthwise layer with any window.
    pub dw: f64,
    /// One output of a 3x3 depthwise layer, at strides 1 and 2.
    pub dw3x3: [f64; 2],
    /// Gathering one input from a run.
    pub im2col: f64,
    /// Gathering one input by its offset, inside the image and at its edge.
    pub pick: [f64; 2],
    /// Requantizing one output.
    pub requantize: f64,
    /// Starting a channel, in the loop that sums it and the one that requantizes it.
    pub channel: f64,
    /// One element of an ADD.
    pub add: f64,
    /// One channel of four taps of a pool.
    pub pool: f64,
}

pub const CORTEX_M0PLUS: Timing = Timing {
    call: 180.0,
    gemm: [3.8, 3.0, 2.7],
    gemv: 3.95,
    dw: 6.7,
    dw3x3: [38.0, 50.0],
    im2col: 5.0,
    pick: [6.0, 15.0],
    requantize: 14.0,
    channel: 80.0,
    add: 19.0,
    pool: 24.0,
};

pub const CORTEX_M3: Timing = Timing {
    call: 130.0,
    gemm: [3.2, 2.6, 2.37],
    gemv: 2.9,
    dw: 5.2,
    dw3x3: [27.0, 35.0],
    im2col: 2.7,
    pick: [3.4, 11.0],
    requantize: 12.0,
    channel: 55.0,
    add: 9.0,
    pool: 21.0,
};

impl Timing {
    /// Everything but the products, for `pixels` of `channels` that are summed `block` at a time.
    pub fn outputs(&self, pixels: usize, channels: usize, block: usize) -> f64 {
        let calls = (1 + pixels.div_ceil(Requantize::PIXELS)) * channels.div_ceil(block);
        (self.channel + self.requantize * pixels as f64) * channels as f64
            + self.call * calls as f64
    }
}
