//! The Helium kernels give the portable kernels' bytes, on both sides of every condition that
//! selects a path in the compiler or in a loop.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::Isa;
use dunnock_kernels::tuned::helium::loops::{Dw, Gemm, Gemv, Im2col, Lanes, Pool, Reduction};
use dunnock_kernels::tuned::helium::{self, Form};
use dunnock_tests::layers::{self, Activation, Kind, Layer, Selection, Types, Weights};

/// The layer with each form of requantization in turn.
fn in_form(layer: Layer, index: usize) -> Layer {
    match index % 3 {
        0 => Layer { zero_points: [None, Some(-128)], ..layer },
        1 => layer.linear(),
        _ => Layer { activation: Activation::ReluN1To1, ..layer },
    }
}

fn products() -> Vec<Layer> {
    // Short chunks; the reach of an offset to the weights, then to the second pixel; the loop.
    let depths = [1, 15, 16, 17, 36, 37, 64, 65, 111, 112, 208, 209, 225, 1030, 4100];
    let pointwise = depths.map(|depth| Layer::conv([5, 1, depth], [1, 1], 6));
    let dense = depths.map(|depth| Layer::dense(depth, 16));
    // Partial stores, the step back, and the reach of a store's offset.
    let outputs = [1, 2, 3, 4, 5, 8, 23, 127, 128];
    let narrow = outputs.map(|outputs| Layer::conv([1, 7, 9], [1, 1], outputs));
    let narrow_dense = outputs.map(|outputs| Layer::dense(40, outputs));
    // Several units, the last of which would be shorter than a group.
    let units = [Layer::dense(2100, 17), Layer::dense(1024, 35)];
    // One scale for all channels: narrow and wide groups in each form, and several units.
    let shared = [[9, 3], [20, 5], [40, 7], [16, 8], [70, 16], [300, 24], [2100, 17]];
    let shared = shared.map(|[depth, n]| Layer::dense(depth, n).weights(Weights::PerTensor));
    [&pointwise[..], &dense, &narrow, &narrow_dense, &units, &shared].concat()
}

fn windows() -> Vec<Layer> {
    let grouped =
        |outputs, groups, input| Layer::new(Kind::Conv { outputs, groups }, input, [3, 3]);
    vec![
        Layer::conv([12, 11, 1], [11, 3], 4),
        Layer::conv([4, 9, 5], [2, 3], 4).stride(1, 2),
        Layer::conv([5, 5, 16], [3, 1], 4).valid(),
        Layer::conv([6, 5, 22], [5, 3], 4),
        Layer::conv([4, 5, 75], [3, 3], 4),
        Layer::conv([7, 9, 19], [3, 3], 5).dilation(2, 3),
        Layer::conv([1, 40, 3], [1, 7], 5).stride(1, 2),
        Layer::conv([1, 9, 20], [1, 4], 5).valid(),
        Layer::conv([1, 21, 8], [1, 3], 5).dilation(1, 4),
        // Strips: several tiles to a row, an odd row, a stride, and each reach of an offset.
        Layer::conv([3, 30, 16], [3, 3], 4),
        Layer::conv([4, 11, 13], [3, 5], 5).dilation(2, 1),
        Layer::conv([5, 24, 15], [3, 5], 4).stride(2, 2),
        Layer::conv([4, 12, 44], [3, 3], 4).valid(),
        Layer::conv([3, 20, 32], [2, 7], 4),
        // Columns: one run of rows and several, odd and even, with a short last one.
        Layer::depthwise([19, 20, 1], [10, 8], 8).stride(2, 2),
        Layer::conv([47, 18, 2], [7, 3], 13),
        Layer::conv([30, 6, 3], [9, 4], 3).valid(),
        // Whole runs at an edge: two vectors, a loop over rows, and a loop over vectors.
        Layer::conv([3, 4, 17], [2, 2], 4).dilation(2, 5),
        Layer::conv([6, 3, 32], [5, 2], 4).dilation(1, 2),
        Layer::conv([3, 2, 230], [3, 2], 4).dilation(1, 2),
        grouped(4, 2, [4, 5, 6]),
        grouped(15, 3, [4, 5, 27]),
        grouped(6, 2, [1, 9, 40]),
    ]
}

fn depthwise() -> Vec<Layer> {
    // Odd and even numbers of taps in registers, then in a table, then in a loop.
    let filters = [[1, 1], [2, 2], [9, 1], [1, 8], [3, 3], [2, 5], [4, 4], [3, 6], [5, 5], [4, 9]];
    let mut layers = Vec::new();
    for (index, [rows, columns]) in filters.into_iter().enumerate() {
        for channels in [[16, 30, 48][index % 3], [8, 24][index % 2]] {
            layers.push(Layer::depthwise([rows + 2, columns + 1, channels], [rows, columns], 1));
        }
    }
    layers.extend([
        Layer::depthwise([4, 4, 7], [3, 3], 1),
        Layer::depthwise([4, 4, 11], [3, 3], 1),
        Layer::depthwise([7, 8, 17], [3, 3], 1).dilation(2, 3),
        Layer::depthwise([4, 4, 16], [3, 3], 1).weights(Weights::Minus128),
        Layer::depthwise([4, 4, 8], [2, 2], 1).weights(Weights::Minus128),
        Layer::depthwise([6, 6, 31], [5, 5], 1).weights(Weights::Minus128),
        Layer::depthwise([4, 4, 11], [3, 3], 1).types(Types::Int16),
        // Two pixels at a time: each edge's half tap, the narrowest row, and a single column.
        Layer::depthwise([4, 12, 8], [3, 3], 1),
        Layer::depthwise([5, 10, 19], [3, 3], 1).stride(2, 1).dilation(1, 2),
        Layer::depthwise([3, 6, 24], [2, 6], 1),
        Layer::depthwise([6, 8, 21], [5, 5], 1),
        Layer::depthwise([1, 30, 8], [1, 5], 1),
        Layer::depthwise([1, 20, 40], [1, 3], 1).dilation(1, 2).valid(),
        // Multipliers in the lanes, in passes, and as groups.
        Layer::depthwise([5, 6, 8], [3, 3], 2),
        Layer::depthwise([5, 6, 21], [5, 2], 2).weights(Weights::Minus128),
        Layer::depthwise([1, 9, 11], [1, 4], 4).stride(1, 2),
        Layer::depthwise([5, 6, 16], [3, 3], 4),
        Layer::depthwise([5, 6, 29], [3, 3], 3).stride(2, 2),
        Layer::depthwise([4, 5, 18], [3, 3], 16),
    ]);
    layers
}

fn pools_and_sums() -> Vec<Layer> {
    let mut layers = Vec::from([3, 4, 16, 33].map(Layer::add));
    for kind in [Kind::MaxPool, Kind::AveragePool] {
        layers
            .extend([1, 4, 16, 21, 128].map(|channels| Layer::new(kind, [5, 7, channels], [3, 3])));
        // The most taps that 16-bit sums hold, one more, and the most that the reciprocal serves.
        layers
            .extend([[16, 16, 16], [257, 1, 9], [16, 181, 2]].map(|image @ [rows, columns, _]| {
                Layer::new(kind, image, [rows, columns]).valid()
            }));
        layers.push(Layer::new(kind, [1, 23, 12], [1, 4]).stride(1, 2));
        // Unrolled windows.
        layers.push(Layer::new(kind, [5, 7, 35], [2, 3]).stride(1, 2).valid());
        layers.push(Layer::new(kind, [1, 12, 3], [1, 3]).stride(1, 3));
    }
    layers
}

fn boundaries() -> Vec<Layer> {
    let all = [products(), windows(), depthwise(), pools_and_sums()].concat();
    all.into_iter().enumerate().map(|(index, layer)| in_form(layer, index)).collect()
}

#[test]
fn every_path_is_exact_on_the_host() {
    layers::assert_exact_on_host(&boundaries(), &[Isa::Helium]);
}

#[test]
fn the_cases_reach_every_kernel() {
    let kernels = [
        "helium::Conv",
        "helium::StripConv",
        "helium::ColumnConv",
        "helium::Pointwise",
        "helium::Dense",
        "helium::Depthwise",
        "helium::MultipliedDepthwise",
        "helium::Add",
        "helium::Pool",
    ];
    let selection = Selection::new(&boundaries(), Isa::Helium);
    selection.assert_has(&kernels);
    let shares_scale = |it: &Gemv| (it.depth, it.stored, it.uniform) == (70, 8, true);
    assert!(selection.shapes().any(shares_scale), "no dense layer shares its scale");
    for lanes in Lanes::ALL {
        assert!(selection.shapes().any(|dw: &Dw| dw.lanes == lanes), "no layer takes {lanes:?}");
    }
}

#[test]
fn a_shape_that_overflows_has_no_reach() {
    // Each product wraps to zero in 32 bits, and then in 64.
    for huge in [1 << 16, 1 << (usize::BITS / 2)] {
        let form = Form::Signed;
        let gemm =
            Gemm { depth: 9, step: 9, channels: 4, pitch: 4, types: helium::Types::Int8, form };
        assert!(gemm.reach().is_some());
        assert!(
            Gemm { depth: huge, channels: huge * 4, pitch: huge * 4, ..gemm }.reach().is_none()
        );
        assert!(Gemm { pitch: huge << 16, ..gemm }.reach().is_none());
        assert!(Gemv { depth: huge << 15, ..gemm.gemv() }.reach().is_none());

        let dw = Dw { rows: 3, columns: 3, lanes: Lanes::Eight, overlap: 0, paired: true, form };
        assert!(dw.reach().is_some());
        assert!(Dw { rows: huge, columns: huge, ..dw }.reach().is_none());
        assert!(Dw { overlap: huge, ..dw }.reach().is_none());

        let im2col = Im2col { rows: huge, columns: 1, run: 1 };
        assert!(Im2col { rows: 3, ..im2col }.reach().is_some());
        assert!(Im2col { columns: huge, ..im2col }.reach().is_none());
        assert!(Im2col { run: huge, ..im2col }.reach().is_none());

        let pool = Pool { channels: 3, reduction: Reduction::Max, unrolled: None };
        assert!(pool.reach().is_some());
        assert!(Pool { unrolled: Some([huge; 2]), ..pool }.reach().is_none());
        assert!(Pool { channels: huge << 16, ..pool }.reach().is_none());
    }
}

#[test]
fn no_layer_takes_the_general_kernel() {
    let mut all = [boundaries(), layers::edge_cases()].concat();
    all.extend((0..100).map(layers::random));
    let general = layers::general(&all, Isa::Helium);
    assert!(general.is_empty(), "{general:#?}");
}

#[test]
#[ignore = "needs QEMU"]
fn every_path_is_exact_in_assembly() {
    layers::assert_exact_in_qemu(&boundaries(), Cpu::CortexM55);
}
