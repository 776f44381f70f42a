//! The operators that move values, against references that work one element at a time.

use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::Isa;
use dunnock_core::{DType, Fault};
use dunnock_tests::case::Case;
use dunnock_tests::model::{Field, Graph, Op, Tensor, op};
use dunnock_tests::run;
use fastrand::Rng;

use crate::weighted::positions;

type Position = [usize; 4];

/// An operator of one tensor and some constants, with the input under each of its outputs.
struct Move {
    op: Op,
    arguments: Vec<Vec<i32>>,
    options: Vec<(u16, Field)>,
    shape: Position,
    /// `None` stands for padding.
    source: Box<dyn Fn(Position) -> Option<Position>>,
}

impl Move {
    fn new(
        op: Op,
        arguments: &[&[usize]],
        shape: Position,
        source: impl Fn(Position) -> Option<Position> + 'static,
    ) -> Self {
        let arguments =
            arguments.iter().map(|list| list.iter().map(|&value| value as i32).collect());
        Self {
            op,
            arguments: arguments.collect(),
            options: Vec::new(),
            shape,
            source: Box::new(source),
        }
    }
}

fn each<T>(function: impl FnMut(usize) -> T) -> [T; 4] {
    std::array::from_fn(function)
}

/// Runs drawn moves over a tensor that counts from 1, with one-byte and two-byte elements.
fn assert_moves(draw: fn(&mut Rng, Position) -> Move) {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let (shape, dtype) = (
            [3, 4, 4, 5].map(|most| rng.usize(1..=most)),
            [DType::Uint8, DType::Int16][rng.usize(..2)],
        );
        let moving = draw(rng, shape);
        let encode = |position: Option<Position>| {
            let number = position.map_or(0, |at| {
                1 + shape.iter().zip(at).fold(0, |index, (length, at)| index * length + at)
            });
            number.to_le_bytes().into_iter().take(dtype.bytes(1))
        };
        let input: Vec<_> = positions(shape).map(Some).flat_map(encode).collect();
        let expected: Vec<_> =
            positions(moving.shape).map(&moving.source).flat_map(encode).collect();

        let mut graph = Graph::default();
        let mut inputs = vec![graph.input(Tensor::new(dtype, &shape))];
        inputs.extend(moving.arguments.iter().map(|values| graph.ints(values)));
        let y = graph.op(moving.op, &inputs, Tensor::new(dtype, &moving.shape), &moving.options);
        let model = graph.returning(&[y]).to_model();
        let width = rng.usize(1..=3);
        for program in [
            run::compile(&model, Isa::Portable),
            run::compile_in_bands(&model, Isa::Portable, |_| width),
        ] {
            let found = run::on_host(&program, &[vec![input.clone()]]).unwrap();
            assert_eq!(program.outputs[0].shape, moving.shape, "seed {seed}");
            assert_eq!(found[0][0], expected, "seed {seed}: {shape:?} with {:?}", moving.arguments);
        }
    }
}

#[test]
fn transpose_permutes_the_axes() {
    assert_moves(|rng, shape| {
        let mut order = [0, 1, 2, 3];
        rng.shuffle(&mut order);
        let place = each(|axis| order.iter().position(|&other| other == axis).unwrap());
        Move::new(op::TRANSPOSE, &[&order], order.map(|axis| shape[axis]), move |at| {
            Some(place.map(|axis| at[axis]))
        })
    });
}

#[test]
fn strided_slice_steps_either_way() {
    assert_moves(|rng, shape| {
        let steps = each(|_| [1, 1, 1, 2, -1, -2][rng.usize(..6)]);
        let [firsts, lasts] = [(); 2].map(|()| shape.map(|length| rng.i32(0..length as i32)));
        let begins = each(|axis| {
            if steps[axis] > 0 {
                firsts[axis].min(lasts[axis])
            } else {
                firsts[axis].max(lasts[axis])
            }
        });
        let counts =
            each(|axis| ((firsts[axis] - lasts[axis]) / steps[axis]).unsigned_abs() as usize + 1);
        // Counted from the end, the place before the first index can be named too.
        let ends = each(|axis| {
            let end = begins[axis] + counts[axis] as i32 * steps[axis];
            if end < shape[axis] as i32 { end - shape[axis] as i32 } else { end }
        });
        let source = move |at: Position| {
            Some(each(|axis| (begins[axis] + at[axis] as i32 * steps[axis]) as usize))
        };
        Move {
            arguments: [begins, ends, steps].map(Vec::from).into(),
            ..Move::new(op::STRIDED_SLICE, &[], counts, source)
        }
    });
}

#[test]
fn tile_repeats_each_axis() {
    assert_moves(|rng, shape| {
        let counts = each(|_| rng.usize(1..=2));
        let source = move |at: Position| Some(each(|axis| at[axis] % shape[axis]));
        Move::new(op::TILE, &[&counts], each(|axis| shape[axis] * counts[axis]), source)
    });
}

/// Margins of up to `most(length)` on some axes; `outside` maps an index beyond an axis.
fn padded(
    rng: &mut Rng,
    op: Op,
    shape: Position,
    most: fn(usize) -> usize,
    outside: fn(isize, isize) -> Option<isize>,
) -> Move {
    let margins =
        shape.map(
            |length| if rng.bool() { [(); 2].map(|()| rng.usize(..=most(length))) } else { [0, 0] },
        );
    let source = move |at: Position| {
        let [a, b, c, d] = each(|axis| {
            let (index, length) =
                (at[axis] as isize - margins[axis][0] as isize, shape[axis] as isize);
            if (0..length).contains(&index) { Some(index) } else { outside(index, length) }
        });
        Some([a?, b?, c?, d?].map(|index| index as usize))
    };
    Move::new(
        op,
        &[margins.as_flattened()],
        each(|axis| shape[axis] + margins[axis][0] + margins[axis][1]),
        source,
    )
}

#[test]
fn pad_surrounds_any_set_of_axes() {
    assert_moves(|rng, shape| padded(rng, op::PAD, shape, |_| 2, |_, _| None));
}

#[test]
fn mirror_pad_reflects_any_set_of_axes() {
    fn reflect(index: isize, length: isize) -> Option<isize> {
        Some(if index < 0 { -index } else { 2 * (length - 1) - index })
    }
    assert_moves(|rng, shape| padded(rng, op::MIRROR_PAD, shape, |length| length - 1, reflect));
}

#[test]
fn gather_takes_constant_indices_along_any_axis() {
    assert_moves(|rng, shape| {
        let along = rng.usize(..4);
        let indices: Vec<_> = (0..rng.usize(1..=4)).map(|_| rng.usize(..shape[along])).collect();
        let (list, output) =
            (indices.clone(), each(|axis| if axis == along { indices.len() } else { shape[axis] }));
        let source = move |at: Position| {
            Some(each(|axis| if axis == along { list[at[axis]] } else { at[axis] }))
        };
        Move {
            options: vec![(0, Field::Int(along as i32))],
            ..Move::new(op::GATHER, &[&indices], output, source)
        }
    });
}

#[test]
fn nearest_resize_takes_the_cell_under_each_corner() {
    assert_moves(|rng, shape| {
        // Powers of two make the ratio exact in f32.
        let output = [shape[0], 1 << rng.u8(..4), 1 << rng.u8(..4), shape[3]];
        let source = move |at: Position| Some(each(|axis| at[axis] * shape[axis] / output[axis]));
        Move::new(op::RESIZE_NEAREST_NEIGHBOR, &[&output[1..3]], output, source)
    });
}

/// Fractions have ten bits, so a position drifts by 1/2048 with each output, here by under 1/200 of
/// a pixel on each axis. Between values 255 apart that is 2.5 steps, and rounding adds a half.
#[test]
fn bilinear_resize_is_within_three_steps_of_the_reference() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let [height, width, new_height, new_width] = [6, 6, 9, 9].map(|most| rng.usize(1..=most));
        let (corners, half_pixel) = [(false, false), (true, false), (false, true)][rng.usize(..3)];
        let image: Vec<_> = (0..height * width).map(|_| rng.i8(..)).collect();
        let share = |cell: usize, old: usize, at: usize, new: usize| {
            let [cell, old, at, new] = [cell, old, at, new].map(|value| value as f64);
            let position = match (corners && new > 1.0, half_pixel) {
                (true, _) => at * (old - 1.0) / (new - 1.0),
                (_, true) => (at + 0.5) * old / new - 0.5,
                _ => at * old / new,
            };
            (1.0 - (position.clamp(0.0, old - 1.0) - cell).abs()).max(0.0)
        };

        let mut graph = Graph::default();
        let inputs = [
            graph.input(Tensor::int8(&[1, height, width, 1], 0.1, 0)),
            graph.ints(&[new_height as i32, new_width as i32]),
        ];
        let options = [(2, Field::Bool(corners)), (3, Field::Bool(half_pixel))];
        let y = graph.op(op::RESIZE_BILINEAR, &inputs, Tensor::int8(&[], 0.1, 0), &options);
        let found = run::once::<i8>(&graph.returning(&[y]).to_model(), &[run::bytes(&image)]);
        for [y, x] in positions([new_height, new_width]) {
            let terms = positions([height, width]).zip(&image).map(|([row, column], &value)| {
                f64::from(value)
                    * share(row, height, y, new_height)
                    * share(column, width, x, new_width)
            });
            assert!(
                (f64::from(found[y * new_width + x]) - terms.sum::<f64>()).abs() <= 3.0,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn recorded_cases_give_the_same_answers_in_bands() {
    let cases = ["movement", "weighted"].map(|group| Case::below(&Case::root().join(group)));
    for case in cases.iter().flatten().filter(|case| case.mentions().is_none()) {
        for width in 1..=3 {
            let program = run::compile_in_bands(&case.model, Isa::Portable, |_| width);
            let outputs = run::on_host(&program, &case.inputs()).expect(&case.name);
            assert_eq!(case.check(&outputs), Ok(()), "{} in bands of {width}", case.name);
        }
    }
}

/// Armv6-M and the later cores each have a copy of their own in assembly.
#[test]
#[ignore = "needs QEMU"]
fn copies_of_every_length_and_alignment_are_exact_on_a_core() {
    let case = Case::named("movement/runs-of-every-length");
    for cpu in [Cpu::CortexM0, Cpu::CortexM4] {
        let outputs = run::in_qemu(&run::compile(&case.model, cpu), cpu, &case.inputs());
        assert_eq!(case.check(&outputs), Ok(()), "{cpu:?}");
    }
}

#[test]
fn an_index_that_is_bad_at_run_time_gives_a_fault() {
    let sequence = [(0, Field::Int(0)), (1, Field::Int(1))];
    // With the greatest index that is good, for values of shape [3, 2].
    let operators = [
        (op::GATHER, 2),
        (op::GATHER_ND, 1),
        (op::EMBEDDING_LOOKUP, 2),
        (op::SLICE, 1),
        (op::REVERSE_SEQUENCE, 3),
    ];
    for (operator, greatest) in operators {
        let mut graph = Graph::default();
        let mut inputs = vec![
            graph.constant(Tensor::float(&[3, 2]), &[1f32; 6]),
            graph.input(Tensor::new(DType::Int64, &[2])),
        ];
        match operator {
            op::EMBEDDING_LOOKUP => inputs.reverse(),
            op::SLICE => inputs.push(graph.ints(&[2, 1])),
            _ => {}
        }
        let options = if operator == op::REVERSE_SEQUENCE { &sequence[..] } else { &[] };
        let y = graph.op(operator, &inputs, Tensor::float(&[]), options);
        let program = run::compile(&graph.returning(&[y]).to_model(), Isa::Portable);
        let fault = |index: i64| run::on_host(&program, &[vec![run::bytes(&[0, index])]]).err();
        assert_eq!(fault(greatest), None, "{operator:?}");
        for index in [greatest + 1, -1, 1 << 32, i64::MIN] {
            assert_eq!(fault(index), Some(Fault::Index), "{operator:?} at {index}");
        }
    }
}

#[test]
fn int8_inputs_of_a_concatenation_are_rescaled() {
    let mut graph = Graph::default();
    let inputs = [(0.5, 10), (1.0, -3), (4.0, 0)]
        .map(|(scale, zero_point)| graph.input(Tensor::int8(&[3], scale, zero_point)));
    let y = graph.op(op::CONCATENATION, &inputs, Tensor::int8(&[9], 1.0, -3), &[]);
    let found =
        run::once::<i8>(&graph.returning(&[y]).to_model(), &vec![run::bytes(&[-128i8, 11, 20]); 3]);
    assert_eq!(found, [-72, -2, 2, -128, 11, 20, -128, 41, 77]);
}

#[test]
fn empty_parts_split_off_and_join_again() {
    let mut graph = Graph::default();
    let inputs = [graph.input(Tensor::float(&[2, 2])), graph.ints(&[1, 0, 1]), graph.ints(&[1])];
    let [left, empty, right] = [1, 0, 1].map(|width| graph.tensor(Tensor::float(&[2, width])));
    graph.operator(op::SPLIT_V, &inputs, &[left, empty, right], &[(0, Field::Int(3))]);
    let margins = graph.ints(&[0, 0, 1, 0]);
    let zeros = graph.op(op::PAD, &[empty, margins], Tensor::float(&[2, 1]), &[]);
    let y = graph.op(
        op::CONCATENATION,
        &[right, empty, zeros, left],
        Tensor::float(&[2, 3]),
        &[(0, Field::Int(1))],
    );
    let found =
        run::once::<f32>(&graph.returning(&[y]).to_model(), &[run::bytes(&[1f32, 2.0, 3.0, 4.0])]);
    assert_eq!(found, [2.0, 0.0, 1.0, 4.0, 0.0, 3.0]);
}

#[test]
fn a_move_of_one_run_needs_no_kernel() {
    let mut graph = Graph::default();
    let x = graph.input(Tensor::float(&[6, 1, 4]));
    let [begin, size, order, index] =
        [&[1, 0, 0][..], &[4, -1, -1], &[1, 0, 2], &[2, 3]].map(|values| graph.ints(values));
    let rows = graph.op(op::SLICE, &[x, begin, size], Tensor::float(&[4, 1, 4]), &[]);
    let turned = graph.op(op::TRANSPOSE, &[rows, order], Tensor::float(&[1, 4, 4]), &[]);
    let y =
        graph.op(op::GATHER, &[turned, index], Tensor::float(&[1, 2, 4]), &[(0, Field::Int(1))]);
    let program = run::compile(&graph.returning(&[y]).to_model(), Isa::Portable);
    assert!(program.layers.is_empty(), "{:?}", program.layers);
    assert_eq!(program.outputs[0].span.start, program.inputs[0].span.start + 3 * 16);
}
