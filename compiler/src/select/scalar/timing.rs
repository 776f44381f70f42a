//! What the scalar loops cost, in modelled cycles, for choosing kernels and band sizes.

use dunnock_kernels::tuned::scalar::loops::Requantize;

/// The cycles of each piece of work on one core.
pub struct Timing {
    /// Whether chips with this core cache constants from a slow flash, as the RP2040 does.
    pub has_cache: bool,
    /// Starting a band of a simple layer, beyond what the schedule is charged for.
    pub band: f64,
    /// Calling one assembly loop, with its checks.
    pub call: f64,
    /// One multiply-accumulate of a convolution, in tiles of two, four and six pixels.
    pub gemm: [f64; 3],
    /// Loading one input of a dense layer for a group, and one multiply-accumulate with it.
    pub gemv: [f64; 2],
    /// One multiply-accumulate of a depthwise layer with any window.
    pub dw: f64,
    /// One output of a 3x3 depthwise layer, at strides 1 and 2.
    pub dw3x3: [f64; 2],
    /// What each call of a 3x3 depthwise layer takes more, to find its rows and outputs.
    pub dw3x3_call: f64,
    /// Gathering one input from a run.
    pub im2col: f64,
    /// Gathering one input by its offset, inside the image and at its edge.
    pub pick: [f64; 2],
    /// Requantizing one output.
    pub requantize: f64,
    /// Starting a channel, in the loop that sums it and the one that requantizes it.
    pub channel: f64,
    /// Unpacking one int4 weight.
    pub unpack: f64,
    /// A group of a dense layer and each of its inputs, for int16 values and for int4 weights.
    pub dots: [[f64; 2]; 2],
    /// For int16 values: gathering one input, rescaling one output, and one multiply-accumulate of a
    /// depthwise layer.
    pub wide: [f64; 3],
    /// A product of two activations: each row, input, output and multiply-accumulate.
    pub matmul: [f64; 4],
    /// An LSTM of int8 values, and one of int16: each band, cell and multiply-accumulate.
    pub lstm: [[f64; 3]; 2],
    /// One element of an ADD.
    pub add: f64,
    /// One channel of four taps of a pool: a maximum, and an average.
    pub pool: [f64; 2],
    /// Starting a tile of each of those.
    pub pool_tile: [f64; 2],
}

pub const CORTEX_M0PLUS: Timing = Timing {
    has_cache: true,
    band: 0.0,
    call: 180.0,
    gemm: [3.8, 3.0, 2.7],
    gemv: [8.6, 2.47],
    dw: 6.7,
    dw3x3: [37.0, 46.0],
    dw3x3_call: 380.0,
    im2col: 5.0,
    pick: [6.0, 15.0],
    requantize: 14.0,
    channel: 70.0,
    unpack: 2.4,
    dots: [[450.0, 17.5], [600.0, 30.0]],
    wide: [12.0, 42.0, 7.5],
    matmul: [300.0, 7.0, 100.0, 8.0],
    lstm: [[3060.0, 1000.0, 4.4], [3060.0, 750.0, 4.4]],
    add: 19.0,
    pool: [22.5, 21.0],
    pool_tile: [900.0, 1850.0],
};

pub const CORTEX_M3: Timing = Timing {
    has_cache: false,
    band: 130.0,
    call: 130.0,
    gemm: [3.2, 2.6, 2.37],
    gemv: [4.5, 2.04],
    dw: 5.2,
    dw3x3: [28.0, 33.5],
    dw3x3_call: 210.0,
    im2col: 2.7,
    pick: [3.4, 11.0],
    requantize: 12.0,
    channel: 55.0,
    unpack: 1.5,
    dots: [[280.0, 15.3], [250.0, 19.0]],
    wide: [9.0, 36.0, 6.0],
    matmul: [200.0, 4.0, 28.0, 4.7],
    lstm: [[1270.0, 450.0, 3.8], [1270.0, 420.0, 3.8]],
    add: 8.7,
    pool: [23.8, 19.3],
    pool_tile: [310.0, 700.0],
};

/// Only ADD has figures of its own, as the one layer that a core with the DSP extension usually
/// takes from here. Its multiply-accumulates take one cycle.
pub const CORTEX_M4: Timing = Timing { add: 6.7, ..CORTEX_M3 };

/// The calls that sum and requantize `pixels` of `channels`, `block` channels at a time.
pub fn calls(pixels: usize, channels: usize, block: usize) -> f64 {
    ((1 + pixels.div_ceil(Requantize::PIXELS)) * channels.div_ceil(block)) as f64
}

impl Timing {
    /// Everything but the products, for `pixels` of `channels` that are summed `block` at a time.
    pub fn outputs(&self, pixels: usize, channels: usize, block: usize) -> f64 {
        (self.channel + self.requantize * pixels as f64) * channels as f64
            + self.call * calls(pixels, channels, block)
    }
}
