//! The DSP kernels on both sides of each condition that picks a path or changes the assembly.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Isa, Target};
use dunnock_core::Fault;
use dunnock_kernels::tuned::dsp::loops::dense_s8::Scaling;
use dunnock_kernels::tuned::dsp::loops::dw3x3_s8::Place;
use dunnock_kernels::tuned::dsp::loops::{
    Clamp, Dense, Dw, Dw3x3, Gemm, Gemv, Im2col, Pool, dw_s8, dw3x3_s8, gemm_s8, im2col_s8, pool_s8,
};
use dunnock_kernels::tuned::dsp::stream::Format;
use dunnock_kernels::tuned::dsp::{Conv, Form, Kronecker, Pointwise, Values};
use dunnock_tests::layers::{self, Activation, Kind, Layer, Selection, Weights};
use dunnock_tests::{networks, run};

fn convolutions() -> Vec<Layer> {
    let pointwise = |inputs, outputs| Layer::conv([1, 5, inputs], [1, 1], outputs);
    // Straight and looped depths, with each remainder of inputs and outputs, and the widest pair.
    let depths = [1, 2, 3, 7, 18, 32, 33, 34, 64, 98, 119, 120, 131, 510, 2000, 2001];
    let mut layers: Vec<_> =
        depths.into_iter().zip((1..=9).cycle()).map(|(k, n)| pointwise(k, n)).collect();
    layers.extend([
        // Rows of several strips, and every remainder of the widening loop.
        Layer::conv([3, 47, 1], [3, 3], 4),
        Layer::conv([4, 30, 3], [3, 3], 4).stride(2, 2).linear(),
        Layer::conv([3, 13, 20], [3, 3], 4),
        // Windows that share columns, and windows that cannot.
        Layer::conv([5, 12, 2], [2, 3], 4).stride(1, 2).dilation(2, 2),
        Layer::conv([5, 12, 2], [2, 3], 4).stride(1, 3).dilation(1, 2),
        Layer::conv([5, 12, 5], [2, 2], 4).stride(2, 3),
        // Dilated windows in phases: even and odd ones, several strips, a stride, groups, and too
        // few pixels for a pair in each.
        Layer::conv([4, 16, 6], [3, 3], 4).dilation(2, 2),
        Layer::conv([3, 23, 5], [2, 3], 6).dilation(1, 3).linear(),
        Layer::conv([1, 96, 18], [1, 3], 4).dilation(1, 2),
        Layer::conv([1, 61, 7], [1, 5], 5).dilation(1, 4).valid(),
        Layer::conv([2, 48, 4], [2, 4], 4).stride(1, 2).dilation(1, 3),
        Layer::new(Kind::Conv { outputs: 6, groups: 2 }, [3, 18, 8], [3, 3]).dilation(1, 2),
        Layer::conv([2, 7, 4], [1, 3], 4).dilation(1, 4),
        // Pixels that take a loop to widen.
        Layer::conv([2, 5, 131], [1, 2], 4),
        // Filters as wide as the image, and one column of outputs from a narrower filter.
        Layer::conv([9, 3, 3], [4, 3], 6).valid(),
        Layer::conv([9, 4, 3], [4, 3], 6).stride(1, 2).valid(),
        Layer::conv([40, 1, 3], [5, 1], 4).stride(2, 1),
        Layer::conv([1, 9, 4], [1, 3], 4).dilation(1, 12),
        Layer::new(Kind::Conv { outputs: 9, groups: 3 }, [2, 5, 15], [1, 1]),
        // Sums on either side of 24 bits: in one chunk and in several, with each kind of last group.
        pointwise(250, 4).weights(Weights::Extreme),
        pointwise(300, 5).weights(Weights::Extreme),
        pointwise(530, 4).weights(Weights::Extreme).linear(),
        pointwise(1441, 6).weights(Weights::Extreme),
        Layer::conv([3, 3, 150], [3, 3], 7).weights(Weights::Extreme).linear(),
        Layer::conv([1, 3, 1100], [1, 1], 6),
    ]);
    layers
}

/// Images that are large enough for Winograd's products: rows and columns that are odd and even, each
/// padding, several strips, and each length of a pass.
fn large_images() -> Vec<Layer> {
    let square = |input, outputs| Layer::conv(input, [3, 3], outputs);
    let relu = |layer: Layer| Layer { zero_points: [None, Some(-128)], ..layer };
    vec![
        relu(square([12, 12, 8], 8)),
        square([11, 13, 12], 4).linear(),
        relu(square([15, 14, 16], 12).valid()),
        relu(square([3, 47, 20], 4)),
        square([43, 3, 28], 8).linear(),
        relu(square([12, 11, 16], 4).weights(Weights::Extreme)),
        relu(Layer::conv([13, 24, 8], [3, 5], 8).stride(1, 2)),
        Layer { activation: Activation::Relu6, ..square([12, 12, 8], 16) },
    ]
}

/// Wide filters over few channels: each last tile, strides, padding, and rings that turn or not.
fn wide_filters() -> Vec<Layer> {
    let layers = [
        Layer::depthwise([19, 40, 1], [10, 8], 8).stride(2, 2),
        Layer::conv([9, 37, 1], [5, 7], 5).stride(3, 2),
        Layer::conv([12, 50, 1], [7, 8], 6).valid(),
        Layer::conv([9, 33, 2], [3, 8], 7).stride(4, 1),
        Layer::conv([8, 60, 1], [4, 16], 8).stride(1, 2).weights(Weights::DeadChannels),
        Layer::conv([8, 41, 1], [8, 8], 8).weights(Weights::Extreme),
        Layer { activation: Activation::Relu6, ..Layer::conv([7, 48, 1], [6, 12], 4) },
    ];
    layers.map(|layer| Layer { zero_points: [None, Some(-128)], ..layer }).into()
}

fn dense_layers() -> Vec<Layer> {
    let depths = [2, 3, 4, 5, 64, 66, 68, 135, 640];
    let layers = depths.into_iter().zip(1..).map(|(inputs, outputs)| Layer::dense(inputs, outputs));
    // Sums beyond 24 bits, with the longest passes and with shorter ones.
    let deep = [1024, 1080, 2111].map(|depth| Layer::dense(depth, 7).weights(Weights::Extreme));
    let scalings = |layer: Layer| {
        let uniform = layer.weights(Weights::PerTensor);
        [layer, uniform.linear(), Layer { zero_points: [None, Some(-128)], ..uniform }]
    };
    layers.chain(deep).flat_map(scalings).chain([Layer::dense(2500, 6)]).collect()
}

fn depthwise_layers() -> Vec<Layer> {
    let three = |input| Layer::depthwise(input, [3, 3], 1);
    vec![
        // Rows that are straight code and rows that loop.
        three([3, 2, 2]),
        three([3, 14, 2]),
        three([3, 15, 2]).linear(),
        three([3, 41, 3]),
        three([4, 40, 2]).stride(2, 2),
        three([5, 33, 2]).stride(2, 2).linear(),
        three([6, 30, 2]).valid(),
        three([9, 5, 3]).stride(2, 1),
        three([6, 4, 2]).dilation(2, 1),
        Layer::depthwise([5, 4, 3], [3, 3], 3),
        // Offsets beyond 12 bits: to the last row, to the middle one, and along a row.
        three([3, 8, 300]),
        three([3, 20, 520]),
        Layer::depthwise([2, 7, 1100], [2, 2], 1),
        // 3x3 filters that take the tiles.
        three([1, 6, 4]),
        three([5, 9, 2]).stride(1, 3),
        three([4, 4, 2]).weights(Weights::Shifted(0)),
        // Tiles at each edge, between the edges, and wholly in the padding.
        Layer::depthwise([4, 23, 2], [5, 5], 1),
        Layer::depthwise([3, 3, 2], [7, 7], 2).linear(),
        Layer::depthwise([3, 25, 2], [2, 4], 1).stride(1, 2).dilation(1, 3),
        Layer::depthwise([2, 3, 2], [2, 2], 1).dilation(7, 9),
        Layer::depthwise([1, 43, 3], [1, 15], 1).linear(),
        Layer::depthwise([37, 1, 3], [3, 1], 2).stride(2, 1).dilation(8, 1),
    ]
}

fn pools() -> Vec<Layer> {
    let pools = |kind| {
        let pool = |channels| Layer::new(kind, [3, 7, channels], [2, 3]).linear();
        let global = Layer::new(kind, [16, 16, 4], [16, 16]).valid().linear();
        let single_tap = Layer::new(kind, [2, 3, 4], [1, 1]).stride(1, 2).linear();
        // Runs that go down: a single column, and one column of outputs from a wider image.
        let line = Layer::new(kind, [1, 15, 6], [1, 3]).stride(1, 2).linear();
        let column = Layer::new(kind, [9, 3, 5], [3, 2]).stride(1, 3);
        [3, 4, 5, 8, 13, 16, 35].map(pool).into_iter().chain([global, single_tap, line, column])
    };
    pools(Kind::MaxPool).chain(pools(Kind::AveragePool)).collect()
}

/// Each form's range of shifts, from both sides, and the clamp's pass.
fn requantizations() -> Vec<Layer> {
    let families = [Layer::conv([1, 3, 9], [1, 1], 6), Layer::depthwise([2, 6, 5], [2, 2], 1)];
    let mut layers = Vec::new();
    for layer in families.map(|layer| Layer { zero_points: [None, Some(-128)], ..layer }) {
        for shift in [1, 0, -1, -2, -16, -17, -20, -23, -24, -30] {
            let layer = layer.weights(Weights::Shifted(shift));
            layers.extend([layer, Layer { zero_points: [None; 2], ..layer.linear() }]);
        }
        let clamped = |activation| Layer { activation, zero_points: [None, Some(-90)], ..layer };
        layers.extend([Activation::Relu, Activation::Relu6, Activation::ReluN1To1].map(clamped));
    }
    layers
}

fn all() -> Vec<Layer> {
    [
        convolutions(),
        large_images(),
        wide_filters(),
        dense_layers(),
        depthwise_layers(),
        pools(),
        requantizations(),
    ]
    .concat()
}

fn strict() -> Target {
    Target { strict_align: true, ..Cpu::CortexM4.into() }
}

#[test]
fn every_path_is_exact_on_the_host() {
    layers::assert_exact_on_host(&all(), &[Isa::Dsp]);
}

#[test]
#[ignore = "needs QEMU"]
fn every_path_is_exact_with_single_loads() {
    layers::assert_exact_in_qemu(&all(), Cpu::CortexM4);
}

#[test]
#[ignore = "needs QEMU"]
fn a_third_of_the_paths_are_exact_with_wide_loads() {
    let some: Vec<_> = all().into_iter().step_by(3).collect();
    layers::assert_exact_in_qemu(&some, Cpu::CortexM7);
}

#[test]
#[ignore = "needs QEMU"]
fn no_path_for_strict_alignment_traps() {
    // Dense and depthwise layers have no other path, but for their clamps.
    let clamped =
        requantizations().into_iter().filter(|layer| layer.activation == Activation::Relu6);
    let layers = [convolutions(), pools(), clamped.collect()].concat();
    layers::assert_exact_in_qemu_for(&layers, Cpu::CortexM4, strict());
}

#[test]
fn the_cases_reach_every_kernel() {
    let kernels = [
        "dsp::Conv",
        "dsp::Pointwise",
        "dsp::Winograd",
        "dsp::Kronecker",
        "dsp::Dense",
        "dsp::Depthwise",
        "dsp::Depthwise3x3",
        "dsp::Pool",
    ];
    let selection = Selection::new(&all(), Isa::Dsp);
    selection.assert_has(&kernels);
    for phases in 1..=4 {
        let found = selection.kernels::<Conv>().any(|conv| conv.phases == phases);
        assert!(found, "no strip has {phases} phases");
    }
}

#[test]
fn long_sums_still_share_halfwords() {
    let selection = Selection::new(&[Layer::dense(2500, 6).linear()], Isa::Dsp);
    let formats: Vec<_> = selection.shapes::<Dense>().map(|it| (it.scaling, it.deep)).collect();
    assert_eq!(formats, [(Scaling::Compact, true)]);
}

#[test]
fn a_dense_layer_takes_a_long_input_as_it_is_made() {
    let mut rng = fastrand::Rng::with_seed(0);
    for per_channel in [false, true] {
        let model = networks::flattened(per_channel);
        let program = run::compile(&model, Cpu::CortexM4);
        assert_eq!(program.layers[1].kernels, ["dsp::PiecewiseDense"]);
        assert!(program.plan.arena_bytes < 5760 / 2, "{} bytes", program.plan.arena_bytes);
        let samples = [(); 3].map(|()| vec![Vec::from_iter((0..480).map(|_| rng.u8(..)))]);
        let expected = run::on_host(&run::compile(&model, Isa::Portable), &samples);
        assert_eq!(run::on_host(&program, &samples), expected);
    }
}

#[test]
fn each_core_gets_the_loads_and_the_order_that_suit_it() {
    let layers = [
        Layer::conv([3, 5, 4], [3, 3], 4).linear(),
        Layer::depthwise([4, 4, 8], [3, 3], 1).valid(),
        Layer::depthwise([5, 5, 8], [5, 5], 1).valid(),
    ];
    for (cpu, wide) in [(Cpu::CortexM4, false), (Cpu::CortexM7, true), (Cpu::CortexM33, false)] {
        let selection = Selection::new(&layers, cpu);
        let loads = [
            selection.shapes::<Gemv>().next().map(|shape| shape.wide_loads),
            selection.shapes::<Dw3x3>().next().map(|shape| shape.wide_loads),
            selection.shapes::<Dw>().next().map(|shape| shape.wide_loads),
        ];
        assert_eq!(loads, [Some(wide); 3], "{cpu}");
        let interleaved = selection.shapes::<Gemm>().map(|shape| shape.interleaved);
        assert!(interleaved.eq([cpu == Cpu::CortexM7]), "{cpu}");
    }
}

#[test]
fn strict_alignment_keeps_convolutions_on_these_kernels() {
    let selection = Selection::new(&convolutions(), strict());
    let kernels = selection.kernels::<Conv>().count()
        + selection.kernels::<Pointwise>().count()
        + selection.kernels::<Kronecker>().count();
    assert_eq!(kernels, convolutions().len());
    assert!(selection.shapes::<Im2col>().any(|shape| shape.bytewise));
}

#[test]
fn no_ordinary_layer_takes_the_general_kernel() {
    let general = layers::general(&all(), Isa::Dsp);
    assert!(general.is_empty(), "{general:#?}");
}

const FORMAT: Format =
    Format { form: Form::Signed, deep: false, shift: None, values: Values::Int8 };
const GEMM: Gemm =
    Gemm { steps: 2, distance: 4, channels: 4, remainder: 0, format: FORMAT, interleaved: false };
const GEMV: Gemv = Gemv { depth: 4, widened: true, unroll: 4, format: FORMAT, wide_loads: false };
const IM2COL: Im2col =
    Im2col { channels: 4, input_step: 4, output_step: 4, bytewise: false, values: Values::Int8 };
const POOL: Pool = Pool { channels: 4, pitch: 4, stride: 1, average: false };
const DW: Dw = Dw {
    pixels: 4,
    first: 0,
    end: 4,
    height: 4,
    width: 4,
    stride: 1,
    dilation: 1,
    channels: 4,
    multiplier: 1,
    pitch: 16,
    zero_point: 0,
    form: Form::Signed,
    values: Values::Int8,
    wide_loads: false,
};
const DW3X3: Dw3x3 = Dw3x3 {
    inputs: 4,
    outputs: 4,
    channels: 4,
    multiplier: 1,
    pitch: 16,
    row_step: 16,
    stride: 1,
    padding: 1,
    place: Place::Middle,
    input_zero_point: 0,
    output_zero_point: 0,
    signed: true,
    shift: None,
    values: Values::Int8,
    wide_loads: false,
};

/// Small multiples of these wrap to zero or to little, on the device or here.
const HUGE: [usize; 4] = [1 << 30, usize::MAX / 4 + 1, usize::MAX / 2 + 2, usize::MAX];

#[test]
fn a_shape_that_overflows_has_no_reach() {
    macro_rules! each_field {
        ($shape:ident: $($field:ident),+) => {
            assert!($shape.reach().is_some());
            for huge in HUGE {$(
                let mut shape = $shape;
                shape.$field = huge;
                assert!(shape.reach().is_none(), "{shape:?}");
            )+}
        };
    }
    each_field!(GEMM: steps, distance, channels);
    each_field!(GEMV: depth);
    each_field!(IM2COL: channels, input_step, output_step);
    each_field!(POOL: channels, pitch, stride);
    each_field!(DW: pixels, first, end, height, width, stride, dilation, channels, multiplier, pitch);
    each_field!(DW3X3: inputs, outputs, channels, multiplier, pitch, row_step);
    assert!(Clamp { min: 1, max: 0, values: Values::Int8, strict_align: false }.reach().is_none());
}

#[test]
fn a_count_that_overflows_faults() {
    let (input, words, records) = (&[0; 256], &[0; 256], &[bytemuck::Zeroable::zeroed(); 4]);
    let (output, widened) = (&mut [0; 256], &mut [0; 256]);
    // Each loop takes counts of two, and refuses any one of them that is huge.
    let mut faults = |[a, b, c]: [usize; 3]| -> [Option<Fault>; 5] {
        let gemm = gemm_s8::Job {
            bytes: input,
            widened,
            stream: words,
            output,
            outputs: a.saturating_mul(4),
            output_step: b,
            pairs: c,
        };
        let gemm = GEMM.on_host().unwrap().run(gemm);
        let im2col = im2col_s8::Job { input, pitch: a, output: widened, rows: b, columns: c };
        let im2col = IM2COL.on_host().unwrap().run(im2col);
        let pool = pool_s8::Job { input, output, rows: a, columns: b, pixels: c };
        let pool = POOL.on_host().unwrap().run(pool);
        let rows = a.max(b).max(c);
        let dw = DW.on_host().unwrap().run(dw_s8::Job {
            input,
            records: words,
            output,
            rows: rows - 1..rows,
        });
        let dw3x3 = DW3X3.on_host().unwrap().run(dw3x3_s8::Job { input, records, output, rows });
        [gemm, im2col, pool, dw, dw3x3].map(Result::err)
    };
    assert_eq!(faults([2; 3]), [None; 5]);
    for huge in HUGE {
        for counts in [[huge, 2, 2], [2, huge, 2], [2, 2, huge]] {
            assert!(faults(counts).iter().all(Option::is_some), "{counts:?}");
        }
    }
}
