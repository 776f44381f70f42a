use dunnock_compiler::tooling::{Isa, Options, compile};
use dunnock_core::DType::{Float32, Int8};
use dunnock_tests::model::{Field, Graph, Op, Tensor, op};
use dunnock_tests::run;
use fastrand::Rng;

use super::{Format, Operand, TYPES, Trial, positions, random_shape, seeded};

type Combine = fn(&[f64]) -> f64;

const MEAN: Combine = |values| values.iter().sum::<f64>() / values.len() as f64;
const MAX: Combine = |values| values.iter().copied().fold(f64::MIN, f64::max);
const MIN: Combine = |values| values.iter().copied().fold(f64::MAX, f64::min);

fn assert_reduction(
    op: Op,
    x: &Operand,
    axes: &[i32],
    output: Format,
    bound: f64,
    combine: Combine,
) {
    let is_reduced =
        |axis: usize| axes.iter().any(|&it| it.rem_euclid(x.shape.len() as i32) == axis as i32);
    let split = |reduced| -> Vec<_> {
        (0..x.shape.len())
            .map(|axis| if is_reduced(axis) == reduced { x.shape[axis] } else { 1 })
            .collect()
    };
    let offsets = positions(&split(true));
    let exact = |at: &[usize]| {
        let value = |offset: &Vec<usize>| {
            x.at(&at.iter().zip(offset).map(|(a, b)| a + b).collect::<Vec<_>>())
        };
        combine(&offsets.iter().map(value).collect::<Vec<_>>())
    };
    Trial { axes, options: &[(0, Field::Bool(true))], ..Trial::new(op, &[x], output) }
        .assert_within(bound, &split(false), exact);
}

#[test]
fn reductions_follow_their_formulas_along_any_axes() {
    seeded(&TYPES, 24, |rng, dtype| {
        let rank = rng.i32(1..=5);
        let shape = random_shape(rng, rank as usize);
        let x = Operand::random(rng, dtype, &shape, 2.0, false);
        let axes: Vec<_> = (0..rng.usize(1..4)).map(|_| rng.i32(-rank..rank)).collect();
        // A float sum of up to 216 terms gathers their roundings.
        let bound = if dtype == Float32 { 8.0 } else { 0.76 };
        assert_reduction(op::MEAN, &x, &axes, Format::random(rng, dtype, 1.5), bound, MEAN);
        let sum = |values: &[f64]| values.iter().sum();
        assert_reduction(op::SUM, &x, &axes, Format::random(rng, dtype, 20.0), bound, sum);
        assert_reduction(op::REDUCE_MAX, &x, &axes, x.format, 0.0, MAX);
        assert_reduction(op::REDUCE_MIN, &x, &axes, x.format, 0.0, MIN);
    });
}

#[test]
fn products_gather_a_rounding_for_each_factor() {
    seeded(&TYPES, 6, |rng, dtype| {
        let x = Operand::random(rng, dtype, &[2, 9], 1.5, false);
        let (output, product) =
            (Format::random(rng, dtype, 2.0), |values: &[f64]| values.iter().product());
        // The multiplier keeps only 15 bits, which shows in int16.
        assert_reduction(op::REDUCE_PROD, &x, &[0], output, 2.5, product);
    });
}

#[test]
fn a_spatial_mean_holds_more_pixels_than_a_halfword_sum() {
    let rng = &mut Rng::with_seed(0);
    for (pixels, channels) in [(257, 4), (258, 8), (600, 12), (300, 5)] {
        let mut x = Operand::random(rng, Int8, &[1, pixels, 1, channels], 2.0, false);
        x.bytes.iter_mut().step_by(channels).for_each(|byte| *byte = 127);
        x.reals = x.format.decode(&x.bytes);
        assert_reduction(op::MEAN, &x, &[1, 2], x.format, 0.51, MEAN);
    }
}

#[test]
fn pools_cover_the_part_of_each_window_inside_the_image() {
    seeded(&TYPES, 16, |rng, dtype| {
        let shape = random_shape(rng, 4);
        let x = Operand::random(rng, dtype, &shape, 2.0, false);
        let [filter, stride] = [7, 3].map(|most| [rng.usize(1..=most), rng.usize(1..=most)]);
        let outputs = [0, 1].map(|axis| shape[axis + 1].div_ceil(stride[axis]));
        let covered = |axis: usize, output: usize| {
            let (length, reach) =
                (shape[axis + 1], (outputs[axis] - 1) * stride[axis] + filter[axis]);
            let (start, before) = (output * stride[axis], reach.saturating_sub(length) / 2);
            start.saturating_sub(before)..(start + filter[axis] - before).min(length)
        };
        let window = |at: &[usize]| -> Vec<_> {
            let cells = covered(0, at[1]).flat_map(|y| covered(1, at[2]).map(move |x| (y, x)));
            cells.map(|(row, column)| x.at(&[at[0], row, column, at[3]])).collect()
        };
        let sizes = [stride[1], stride[0], filter[1], filter[0]];
        let options: Vec<_> = (1..).zip(sizes.map(|size| Field::Int(size as i32))).collect();
        let l2: Combine = |values| MEAN(&values.iter().map(|x| x * x).collect::<Vec<_>>()).sqrt();
        let pools = [
            (op::AVERAGE_POOL_2D, 0.501, MEAN),
            (op::MAX_POOL_2D, 0.0, MAX),
            (op::L2_POOL_2D, 0.5, l2),
        ];
        for (op, bound, combine) in pools.into_iter().take(if dtype == Float32 { 3 } else { 2 }) {
            Trial { options: &options, ..Trial::new(op, &[&x], x.format) }.assert_within(
                bound,
                &[shape[0], outputs[0], outputs[1], shape[3]],
                |at| combine(&window(at)),
            );
        }
    });
}

#[test]
fn under_a_budget_a_global_pool_never_holds_its_image() {
    const IMAGE: [usize; 4] = [1, 16, 16, 12];
    seeded(&TYPES, 1, |rng, dtype| {
        let pixels = Operand::random(rng, dtype, &[1, 16, 16, 1], 2.0, true);
        let gains = Operand::random(rng, dtype, &[12], 1.5, false);
        let format = Format::random(rng, dtype, 3.0);
        let sizes = (1..=4).map(|id| (id, Field::Int(16)));
        let clamped: Vec<_> = sizes.chain([(5, Field::Byte(2))]).collect();
        for op in [op::AVERAGE_POOL_2D, op::MAX_POOL_2D, op::MEAN] {
            let mut graph = Graph::default();
            let x = graph.input(pixels.format.tensor(&pixels.shape));
            let gains = graph.constant(gains.format.tensor(&[12]), &gains.bytes);
            let image = graph.op(op::MUL, &[x, gains], format.tensor(&IMAGE), &[]);
            let (inputs, options) = match op {
                op::MEAN => (vec![image, graph.ints(&[1, 2])], &[][..]),
                _ => (vec![image], &clamped[..]),
            };
            let result = graph.op(op, &inputs, format.tensor(&[]), options);
            let model = graph.returning(&[result]).to_model();

            let half_the_image = dtype.bytes(IMAGE.iter().product()) / 2;
            let [free, fused] = [None, Some(half_the_image)].map(|ram_budget| {
                let program =
                    compile(&model, &Options { ram_budget, ..Options::new(Isa::Portable) });
                run::on_host(&program.unwrap(), &[vec![pixels.bytes.clone()]]).unwrap()
            });
            assert_eq!(free, fused, "{op:?} in {dtype}");
        }
    });
}

#[test]
fn running_sums_are_right_at_any_zero_point() {
    seeded(&[Int8, Float32], 16, |rng, dtype| {
        let (shape, axis) = (random_shape(rng, 3), rng.usize(..3));
        let x = Operand::random(rng, dtype, &shape, 2.0, false);
        let (exclusive, reverse) = (rng.bool(), rng.bool());
        let exact = |at: &[usize]| {
            let counts = |&index: &usize| {
                if index == at[axis] { !exclusive } else { (index > at[axis]) == reverse }
            };
            let value = |index| x.at(&[&at[..axis], &[index], &at[axis + 1..]].concat());
            (0..shape[axis]).filter(counts).map(value).sum()
        };
        let options = &[(0, Field::Bool(exclusive)), (1, Field::Bool(reverse))];
        let output = Format::random(rng, dtype, 6.0);
        Trial { axes: &[axis as i32], options, ..Trial::new(op::CUMSUM, &[&x], output) }
            .assert_within(0.75, &shape, exact);
    });
}

#[test]
fn a_global_pool_in_floats_never_holds_them_all() {
    const IMAGE: [usize; 4] = [1, 14, 14, 64];
    let ram = |in_floats: bool| {
        let (mut graph, result) = (Graph::default(), Tensor::int8(&[1, 64], 0.1, 0));
        let (image, axes) = (graph.input(Tensor::int8(&IMAGE, 0.1, 3)), graph.ints(&[1, 2]));
        let result = if in_floats {
            let reals = graph.op(op::DEQUANTIZE, &[image], Tensor::float(&IMAGE), &[]);
            let sums = graph.op(op::SUM, &[reals, axes], Tensor::float(&[1, 64]), &[]);
            let share = graph.constant(Tensor::float(&[1]), &[1.0f32 / 196.0]);
            let means = graph.op(op::MUL, &[sums, share], Tensor::float(&[1, 64]), &[]);
            graph.op(op::QUANTIZE, &[means], result, &[])
        } else {
            graph.op(op::MEAN, &[image, axes], result, &[])
        };
        run::compile(&graph.returning(&[result]).to_model(), Isa::Dsp).plan.ram_bytes()
    };
    assert!(2 * ram(true) < 3 * ram(false), "{} against {}", ram(true), ram(false));
}
