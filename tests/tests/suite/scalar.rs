//! The scalar kernels give the portable kernels' bytes, on both sides of every condition that
//! selects a path in the compiler or in a loop.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::Isa;
use dunnock_kernels::tuned::scalar::loops::{
    Dw, Dw3x3, Gemm, Gemv, Im2col, Pick, Pool, Requantize,
};
use dunnock_kernels::tuned::scalar::{Conv, Elements, Pixels, Runs};
use dunnock_tests::layers::{self, Activation, Kind, Layer, Selection, Weights};

fn convolutions() -> Vec<Layer> {
    // Entries into the unrolled loops, with each number of pixels in a tile.
    let depths = [1, 2, 3, 6, 7, 8, 9, 10, 30, 31, 32, 33, 34, 67];
    let mut layers: Vec<_> = (depths.into_iter().enumerate())
        .map(|(index, depth)| Layer::conv([7 + index % 6, 1, depth], [1, 1], 3))
        .collect();
    let grouped =
        |outputs, groups, input| Layer::new(Kind::Conv { outputs, groups }, input, [3, 3]);
    layers.extend([
        // Several blocks of channels, then tiles that shrink to fit their patches.
        Layer::conv([3, 3, 8], [1, 1], 67),
        Layer::conv([7, 1, 700], [1, 1], 2),
        Layer::conv([3, 1, 1100], [1, 1], 2),
        // Sweeps: short ones, long ones with a shorter last, within groups, and too deep for any.
        Layer::conv([3, 3, 120], [1, 1], 75),
        Layer::conv([3, 3, 64], [3, 3], 47),
        grouped(50, 2, [3, 3, 128]),
        Layer::conv([3, 1, 1700], [1, 1], 9),
        // Runs: whole rows, odd channels, dilation and groups.
        Layer::conv([5, 7, 12], [3, 3], 4),
        Layer::conv([4, 5, 13], [3, 2], 4).stride(1, 2),
        Layer::conv([6, 7, 14], [3, 3], 3).dilation(2, 3),
        Layer::conv([1, 15, 16], [1, 5], 3),
        grouped(6, 2, [4, 5, 26]),
        // Elements: inside the image and at each edge, and with fillers between weights of -128.
        Layer::conv([9, 11, 1], [5, 4], 4).stride(2, 2),
        Layer::conv([6, 7, 3], [3, 3], 4),
        Layer::conv([6, 7, 3], [2, 3], 4).valid(),
        grouped(6, 3, [4, 6, 3]),
        Layer::conv([7, 1, 24], [1, 1], 4).weights(Weights::Minus128),
        Layer::conv([4, 5, 16], [3, 3], 4).weights(Weights::Minus128),
    ]);
    layers
}

fn dense() -> Vec<Layer> {
    let depths = [2, 3, 4, 7, 14, 16, 17, 18, 35, 130];
    let outputs = [1, 2, 3, 4, 5, 6, 7, 18, 19, 40];
    let mut layers: Vec<_> =
        depths.into_iter().zip(outputs).map(|(k, n)| Layer::dense(k, n)).collect();
    layers.extend(depths.map(|depth| Layer::dense(depth, 9).weights(Weights::Minus128)));
    // One scale for all channels, on both sides of what is requantized at a time.
    layers.extend([1, 11, 12, 13, 25, 30].map(|n| Layer::dense(21, n).weights(Weights::PerTensor)));
    layers.push(Layer::dense(1, 7));
    layers
}

fn depthwise() -> Vec<Layer> {
    let mut layers = Vec::new();
    // Each mix of padded sides, and rows on both sides of what is requantized at a time.
    for width in [1, 2, 3, 4, 12, 13, 26] {
        let layer = Layer::depthwise([4, width, 3], [3, 3], 1);
        layers.extend([layer, layer.stride(2, 2)]);
    }
    layers.extend([
        Layer::depthwise([4, 6, 41], [3, 3], 1).valid(),
        Layer::depthwise([3, 9, 25], [3, 3], 3),
        Layer::depthwise([7, 5, 4], [3, 3], 1).dilation(2, 1),
        // Any window: what the 3x3 loop declines, then each number of pixels in a tile.
        Layer::depthwise([5, 7, 4], [3, 3], 1).dilation(1, 2),
        Layer::depthwise([5, 7, 4], [3, 3], 1).stride(1, 3),
        Layer::depthwise([4, 4, 9], [3, 3], 1).weights(Weights::Minus128),
        Layer::depthwise([3, 3, 35], [5, 5], 2),
    ]);
    layers.extend((7..13).map(|length| Layer::depthwise([1, length, 5], [1, 4], 1)));
    layers
}

/// Channels with a line and without, alone and mixed.
fn requantizing() -> Vec<Layer> {
    let shifts = [2, 0, -1, -10, -12, -14, -23].map(Weights::Shifted);
    let kinds = shifts.into_iter().chain([Weights::Ties, Weights::Extreme, Weights::DeadChannels]);
    let layer = |weights| Layer::conv([7, 1, 200], [1, 1], 7).weights(weights);
    kinds.flat_map(|weights| [layer(weights); 3]).collect()
}

fn pools_and_sums() -> Vec<Layer> {
    let mut layers: Vec<_> =
        [1, 2, 15, 16, 35].into_iter().flat_map(|n| [Layer::add(n); 3]).collect();
    for kind in [Kind::MaxPool, Kind::AveragePool] {
        layers.extend([
            Layer::new(kind, [4, 6, 1], [2, 2]).stride(2, 2),
            Layer::new(kind, [3, 4, 5], [1, 1]).stride(2, 1),
            Layer::new(kind, [5, 5, 67], [3, 3]),
            Layer::new(kind, [1, 19, 8], [1, 5]).stride(1, 2),
            // Several tiles of sums to a run, and each number of taps in the last fold.
            Layer::new(kind, [3, 17, 9], [2, 3]),
            Layer::new(kind, [1, 30, 5], [1, 7]).valid(),
            Layer::new(kind, [9, 3, 33], [3, 2]).stride(1, 3),
            Layer::new(kind, [23, 21, 3], [23, 21]).valid(),
        ]);
    }
    layers
}

fn boundaries() -> Vec<Layer> {
    let activations = [Activation::Relu, Activation::None, Activation::ReluN1To1];
    let all = [convolutions(), dense(), depthwise(), requantizing(), pools_and_sums()].concat();
    let with = |(layer, activation)| Layer { activation, ..layer };
    all.into_iter().zip(activations.into_iter().cycle()).map(with).collect()
}

#[test]
fn every_path_is_exact_on_the_host() {
    layers::assert_exact_on_host(&boundaries(), &[Isa::Thumb1]);
}

#[test]
fn the_cases_reach_every_kernel() {
    let kernels = [
        "scalar::Dense",
        "scalar::PerTensorDense",
        "scalar::Depthwise",
        "scalar::Depthwise3x3",
        "scalar::Add",
        "scalar::MaxPool",
        "scalar::AveragePool",
    ];
    let selection = Selection::new(&boundaries(), Isa::Thumb1);
    selection.assert_has(&kernels);
    assert!(selection.kernels::<Conv<Pixels>>().next().is_some());
    assert!(selection.kernels::<Conv<Runs>>().next().is_some());
    assert!(selection.kernels::<Conv<Elements>>().next().is_some());
}

#[test]
fn weights_are_swept_in_parts_that_the_rp2040_caches() {
    let sweep = |layer: Layer, isa| {
        let selection = Selection::new(&[layer], isa);
        let pointwise = selection.kernels::<Conv<Pixels>>().map(|conv| conv.sweep);
        pointwise.chain(selection.kernels::<Conv<Runs>>().map(|conv| conv.sweep)).next()
    };
    let wide = Layer::conv([6, 6, 128], [1, 1], 128);
    assert_eq!(sweep(wide, Isa::Thumb1), Some(64));
    assert_eq!(sweep(Layer::conv([4, 4, 64], [3, 3], 64), Isa::Thumb1), Some(22));
    // One tile reads each weight once as it is, and no common Cortex-M3 has such a cache.
    assert_eq!(sweep(Layer::conv([2, 2, 128], [1, 1], 128), Isa::Thumb1), Some(128));
    assert_eq!(sweep(wide, Isa::Thumb2), Some(128));
}

#[test]
fn no_layer_takes_the_general_kernel() {
    let general = layers::general(&[boundaries(), layers::edge_cases()].concat(), Isa::Thumb1);
    assert!(general.is_empty(), "{general:#?}");
}

#[test]
fn a_shape_that_overflows_has_no_reach() {
    /// Small multiples of these wrap to zero or to little, on the device or here.
    const HUGE: [usize; 4] = [1 << 30, usize::MAX / 4 + 1, usize::MAX / 2 + 2, usize::MAX];
    macro_rules! each_field {
        ($shape:ident.reach $arguments:tt: $($field:ident),+) => {
            assert!($shape.reach $arguments.is_some());
            for huge in HUGE {$(
                let mut shape = $shape;
                shape.$field = huge;
                assert!(shape.reach $arguments.is_none(), "{shape:?}");
            )+}
        };
    }
    let (gemm, gemv) = (Gemm { steps: 4, pairs: 2, channels: 4 }, Gemv { steps: 4, pairs: 2 });
    let im2col = Im2col { run: 4, rows: 4, down: 4, pitch: 4, advance: 8 };
    let pick = Pick { steps: 4, pitch: 4, row_bytes: 4, zero_point: 0 };
    let dw = Dw { taps: 4, pairs: 2, first: 0, channels: 4 };
    let dw3x3 = Dw3x3 {
        outputs: 4,
        stride: 1,
        pixel_stride: 4,
        channels: 4,
        padded: [true; 2],
        zero_point: 0,
    };
    let pool = Pool { windows: 4, step: 4, channels: 4 };
    let requantize = Requantize { pixels: 4, pitch: 4, pixel_stride: 4, channel_stride: 1 };
    each_field!(gemm.reach(): steps, pairs, channels);
    each_field!(gemv.reach(): steps, pairs);
    each_field!(im2col.reach(): run, rows, pitch, advance);
    each_field!(pick.reach(): steps, pitch);
    each_field!(dw.reach(): taps, pairs, first, channels);
    each_field!(dw3x3.reach(): outputs, stride, pixel_stride, channels);
    each_field!(pool.reach(): windows, step, channels);
    each_field!(requantize.reach(4): pixels, pitch, pixel_stride, channel_stride);
    assert!(HUGE.iter().all(|&channels| requantize.reach(channels).is_none()));
}

#[test]
#[ignore = "needs QEMU"]
fn every_path_is_exact_in_thumb1() {
    layers::assert_exact_in_qemu(&boundaries(), Cpu::CortexM0);
}

#[test]
#[ignore = "needs QEMU"]
fn every_path_is_exact_in_thumb2() {
    layers::assert_exact_in_qemu(&boundaries(), Cpu::CortexM3);
}
