//! Faults, refusals, and results that no reference in `f64` describes.

use dunnock_compiler::tooling::Isa;
use dunnock_core::DType::{self, Bool, Float32, Int32, Int64};
use dunnock_core::{Fault, bf16, f16};
use dunnock_tests::model::{Field, Graph, Op, Tensor, op};
use dunnock_tests::run::{self, bytes};

fn model(op: Op, inputs: &[Tensor], output: Tensor, options: &[(u16, Field)]) -> Vec<u8> {
    let mut graph = Graph::default();
    let add = |tensor: &Tensor| match tensor.data.is_empty() {
        true => graph.input(tensor.clone()),
        false => graph.tensor(tensor.clone()),
    };
    let inputs: Vec<_> = inputs.iter().map(add).collect();
    let output = graph.op(op, &inputs, output, options);
    graph.returning(&[output]).to_model()
}

fn axes(axes: &[i32]) -> Tensor {
    Tensor { data: bytes(axes), ..Tensor::new(Int32, &[axes.len()]) }
}

/// The fault of an operator whose tensors are all like `tensor`.
fn fault(op: Op, tensor: &Tensor, inputs: &[Vec<u8>]) -> Option<Fault> {
    let model = model(op, &vec![tensor.clone(); inputs.len()], tensor.clone(), &[]);
    run::on_host(&run::compile(&model, Isa::Portable), &[inputs.to_vec()]).err()
}

#[test]
fn bad_values_at_run_time_are_faults() {
    let (words, quantized) = (Tensor::new(Int32, &[2]), Tensor::int8(&[2], 0.1, 5));
    for op in [op::DIV, op::FLOOR_DIV, op::FLOOR_MOD] {
        assert_eq!(fault(op, &words, &[bytes(&[1, 2]), bytes(&[1, 0])]), Some(Fault::Divisor));
        assert_eq!(fault(op, &words, &[bytes(&[i32::MIN, 0]), bytes(&[-1, 1])]), None);
    }
    assert_eq!(fault(op::DIV, &quantized, &[vec![9, 9], vec![0, 5]]), Some(Fault::Divisor));
    assert_eq!(fault(op::POW, &words, &[bytes(&[2, 2]), bytes(&[1, -1])]), Some(Fault::Domain));
    for op in [op::RSQRT, op::SQRT] {
        assert_eq!(fault(op, &quantized, &[vec![9, 4]]), Some(Fault::Domain));
        assert_eq!(fault(op, &quantized, &[vec![9, 5]]), None);
        let halfwords = Tensor::int16(&[2], 0.1);
        assert_eq!(fault(op, &halfwords, &[bytes(&[9i16, -1])]), Some(Fault::Domain));
        assert_eq!(fault(op, &halfwords, &[bytes(&[9i16, 0])]), None);
    }
}

#[test]
fn a_constant_dividend_still_faults_on_a_zero_divisor() {
    let divisor = Tensor::int8(&[2], 0.1, 5);
    let dividend = Tensor { data: vec![50], ..Tensor::int8(&[], 0.1, 0) };
    let model = model(op::DIV, &[dividend, divisor.clone()], divisor, &[]);
    assert_eq!(run::once::<i8>(&model, &[vec![15, 55]]), [55, 15]);
    let outcome = run::on_host(&run::compile(&model, Isa::Portable), &[vec![vec![15, 5]]]);
    assert_eq!(outcome, Err(Fault::Divisor));
}

#[test]
fn only_not_equal_holds_for_nan() {
    let inputs = [bytes(&[1.0f32, 2.0, 3.0, f32::NAN]), bytes(&[2.0f32])];
    for (op, expected) in [
        (op::EQUAL, [0, 1, 0, 0]),
        (op::NOT_EQUAL, [1, 0, 1, 1]),
        (op::LESS, [1, 0, 0, 0]),
        (op::LESS_EQUAL, [1, 1, 0, 0]),
        (op::GREATER, [0, 0, 1, 0]),
        (op::GREATER_EQUAL, [0, 1, 1, 0]),
    ] {
        let model =
            model(op, &[Tensor::float(&[4]), Tensor::float(&[])], Tensor::new(Bool, &[4]), &[]);
        assert_eq!(run::once::<u8>(&model, &inputs), expected, "{op:?}");
    }
}

#[test]
fn comparisons_that_tflm_cannot_make_are_of_real_values() {
    let flags = Tensor::new(Bool, &[3]);
    let coarse = model(
        op::LESS,
        &[Tensor::int8(&[3], 3.0, 1), Tensor::int8(&[], 2.0, 0)],
        flags.clone(),
        &[],
    );
    assert_eq!(run::once::<u8>(&coarse, &[vec![2, 3, 4], vec![3]]), [1, 0, 0]);
    let fine =
        model(op::GREATER, &[Tensor::int16(&[3], 1e-5), Tensor::int16(&[], 2e-5)], flags, &[]);
    assert_eq!(run::once::<u8>(&fine, &[bytes(&[599i16, 600, 601]), bytes(&[300i16])]), [0, 0, 1]);
}

#[test]
fn arg_max_and_arg_min_take_the_first_of_equals() {
    let inputs = [Tensor::int16(&[4, 2], 0.1), axes(&[-2])];
    let values = [bytes(&[1i16, 5, 7, -3, 7, 5, 1, -3])];
    let greatest = model(op::ARG_MAX, &inputs, Tensor::new(Int64, &[2]), &[]);
    assert_eq!(run::once::<i64>(&greatest, &values), [1, 0]);
    let least = model(op::ARG_MIN, &inputs, Tensor::new(Int32, &[2]), &[]);
    assert_eq!(run::once::<i32>(&least, &values), [0, 1]);
}

#[test]
fn cast_keeps_small_whole_numbers_between_every_pair_of_types() {
    let encode = |dtype: DType, values: [u8; 3]| match dtype {
        Bool => values.map(|value| value.min(1)).to_vec(),
        Float32 => bytes(&values.map(f32::from)),
        DType::Float16 => bytes(&values.map(f16::from)),
        DType::Bfloat16 => bytes(&values.map(bf16::from)),
        _ => values
            .iter()
            .flat_map(|&it| u64::from(it).to_le_bytes().into_iter().take(dtype.bytes(1)))
            .collect(),
    };
    let types = || {
        DType::ALL
            .iter()
            .copied()
            .filter(|dtype| ![DType::Int4, DType::Uint64, DType::Complex64].contains(dtype))
    };
    for (from, to) in types().flat_map(|from| types().map(move |to| (from, to))) {
        let values = if from == Bool { [1, 0, 1] } else { [127, 0, 2] };
        let model = model(op::CAST, &[Tensor::new(from, &[3])], Tensor::new(to, &[3]), &[]);
        assert_eq!(
            run::once::<u8>(&model, &[encode(from, values)]),
            encode(to, values),
            "{from} to {to}"
        );
    }
}

#[test]
fn int4_constants_are_dequantized_low_nibble_first() {
    let packed =
        Tensor { data: vec![0x2F, 0x08], ..Tensor::new(DType::Int4, &[3]).quantized(0.5, 0) };
    let model = model(op::DEQUANTIZE, &[packed], Tensor::float(&[3]), &[]);
    assert_eq!(run::once::<f32>(&model, &[]), [-0.5, 1.0, -4.0]);
}

#[test]
fn int32_may_have_a_scale_only_if_that_changes_nothing() {
    let square = |scale| {
        let words = Tensor::new(Int32, &[1]).quantized(scale, 0);
        model(op::MUL, &[words.clone(), words.clone()], words, &[])
    };
    assert_eq!(run::once::<i32>(&square(1.0), &[bytes(&[6]), bytes(&[-7])]), [-42]);
    assert!(run::refusal(&square(0.5)).contains("takes plain int32"));
}

#[test]
fn the_product_of_an_empty_shape_is_one() {
    let model = model(
        op::REDUCE_PROD,
        &[Tensor::new(Int32, &[0]), axes(&[0])],
        Tensor::new(Int32, &[]),
        &[],
    );
    assert_eq!(run::once::<i32>(&model, &[Vec::new()]), [1]);
}

#[test]
fn refusals_say_what_is_wrong() {
    let (x, float) = (|| Tensor::int8(&[2, 3], 0.1, 0), Tensor::float);
    let other_scale = || Tensor::int8(&[2, 3], 0.2, 0);
    let skewed = || Tensor::new(DType::Int16, &[3]).quantized(0.1, 7);
    let (plain, tanh) = (&[][..], &[(0, Field::Byte(4))][..]);
    for (op, inputs, output, options, words) in [
        (op::ADD, vec![float(&[2, 3]), float(&[2])], float(&[2, 3]), plain, "does not broadcast"),
        (op::ADD, vec![x(), float(&[3])], x(), plain, "takes int8"),
        (op::ADD, vec![x(), x()], x(), tanh, "TANH"),
        (op::SUB, vec![x(), x()], Tensor::int8(&[2, 3], 1e-9, 0), plain, "too large to apply"),
        (op::MUL, vec![skewed(), skewed()], skewed(), plain, "must be 0"),
        (op::REDUCE_MAX, vec![x(), axes(&[0])], other_scale(), plain, "needs scale 0.1"),
        (op::LOGISTIC, vec![x()], x(), plain, "zero point -128"),
        (op::SOFTMAX, vec![x()], x(), plain, "zero point -128"),
        (op::MEAN, vec![x(), axes(&[2])], x(), plain, "no axis 2"),
        (op::MEAN, vec![x(), Tensor::new(Int32, &[1])], x(), plain, "only known at run time"),
        (op::MEAN, vec![float(&[0]), axes(&[0])], float(&[]), plain, "empty"),
        (
            op::QUANTIZE,
            vec![float(&[3])],
            Tensor::new(DType::Int8, &[3]),
            plain,
            "without quantization",
        ),
    ] {
        let message = run::refusal(&model(op, &inputs, output, options));
        assert!(message.contains(words), "{words:?} is not in: {message}");
    }
}
