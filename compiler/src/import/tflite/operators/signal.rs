//! TFLM's Signal operators, and the transforms of `tf.signal`.

use std::ops::RangeInclusive;

use dunnock_core::DType::{self, Complex64, Float32, Int16, Int32, Uint32, Uint64};
use dunnock_kernels::signal::NoiseReduction;
use dunnock_kernels::signal::layers::Queue;

use super::source::lengths;
use super::{Read, Reader, Reading, Source};
use crate::base::{Problem, limits};
use crate::import::tflite::file::{FileTensor, NumberMap};
use crate::import::tflite::schema::{Builtin, builtin};
use crate::ir::signal::Signal;
use crate::ir::{Check, Shape, Tensor};

const fn custom(
    name: &'static str,
    types: &'static [DType],
    read: fn(&Source<'_>) -> Read,
) -> Reader {
    Reader::new(Builtin { name, ..builtin::CUSTOM }, types, read)
}

const LENGTHS: &str = "Even lengths up to 8,192, with no factors but 2, 3 and 5";
const ZEROS: &str = "A frame that is not whole yet is zeros";

pub const READERS: &[Reader] = &[
    custom("SignalWindow", &[Int16], |it| it.as_is(Signal::Window { shift: shift(it, "shift")? }))
        .inputs(2, 2),
    custom("SignalFftAutoScale", &[Int16], |it| it.as_is(Signal::AutoScale)).outputs(2, 2),
    custom("SignalRfft", &[Int16, Int32, Float32], |it| {
        it.as_is(Signal::Rfft { length: fft_length(it)? })
    })
    .note(LENGTHS),
    custom("SignalIrfft", &[Int16, Int32, Float32], |it| {
        it.as_is(Signal::Irfft { length: fft_length(it)? })
    })
    .note(LENGTHS),
    custom("SignalEnergy", &[Int16], energy).note("The other bins are zeros"),
    custom("SignalFilterBank", &[Uint32], filter_bank)
        .inputs(6, 6)
        .note("Constant weights that are not negative"),
    custom("SignalFilterBankSquareRoot", &[Uint64], |it| it.as_is(Signal::SquareRoot))
        .inputs(2, 2)
        .note("A shift outside 0 to 31 gives `Fault::Domain`"),
    custom("SignalFilterBankSpectralSubtraction", &[Uint32], subtraction).outputs(2, 2),
    custom("SignalPCAN", &[Uint32], |it| it.as_is(Signal::Pcan { shift: shift(it, "snr_shift")? }))
        .inputs(3, 3),
    custom("SignalFilterBankLog", &[Uint32], log),
    custom("SignalFramer", &[Int16], framer).outputs(2, 2).note(ZEROS),
    custom("SignalStacker", &[Int16], stacker).outputs(2, 2).note(ZEROS),
    custom("SignalDelay", &[Int16], delay),
    custom("SignalOverlapAdd", &[Int16, Float32], overlap_add),
    Reader::new(builtin::RFFT2D, &[Float32], rfft2d).inputs(2, 2).note(LENGTHS),
    Reader::new(builtin::COMPLEX_ABS, &[Complex64], |it| it.as_is(Signal::Magnitude)),
    Reader::new(builtin::REAL, &[Complex64], |it| it.as_is(Signal::Part { imaginary: false })),
    Reader::new(builtin::IMAG, &[Complex64], |it| it.as_is(Signal::Part { imaginary: true })),
];

const ANY_LENGTH: RangeInclusive<usize> = 0..=limits::TENSOR_BYTES;
const SOME_LENGTH: RangeInclusive<usize> = 1..=limits::TENSOR_BYTES;

fn option(source: &Source<'_>, name: &str, range: RangeInclusive<usize>) -> Result<usize, Problem> {
    match NumberMap::read(source.operator.custom_options()?)?.get(name)? {
        Some(value) if value as usize as f64 == value && range.contains(&(value as usize)) => {
            Ok(value as usize)
        }
        Some(value) => Err(Problem::malformed(format!(
            "its option {name} is {value}, and must be {} to {}",
            range.start(),
            range.end()
        ))),
        None => Err(Problem::malformed(format!("its option {name} is missing"))),
    }
}

fn shift(source: &Source<'_>, name: &str) -> Result<u32, Problem> {
    option(source, name, 0..=31).map(|bits| bits as u32)
}

fn expect_own_type(source: &Source<'_>) -> Check {
    source.input(0).expect_type(&[FileTensor::dtype(option(source, "T", 0..=127)? as i8)?])
}

fn fft_length(source: &Source<'_>) -> Result<usize, Problem> {
    expect_own_type(source).and(option(source, "fft_length", SOME_LENGTH))
}

/// The input's axes before the last, and the length of that.
fn rows<'a>(source: &Source<'a>) -> Result<(&'a [usize], usize), Problem> {
    let input = source.input(0);
    let last = input.axis(-1)?;
    Ok((&input.shape[..last], input.shape[last]))
}

fn with_state(source: &Source<'_>, op: Signal, dtype: DType, elements: usize) -> Read {
    Ok(Reading::Stateful(
        op.into(),
        vec![source.input(0).id],
        Tensor::new("state", dtype, vec![elements]),
    ))
}

fn energy(source: &Source<'_>) -> Read {
    let (start, end) =
        (option(source, "start_index", ANY_LENGTH)?, option(source, "end_index", ANY_LENGTH)?);
    source.as_is(Signal::Energy { start, end })
}

fn filter_bank(source: &Source<'_>) -> Read {
    source.as_is(Signal::FilterBank { channels: option(source, "num_channels", 1..=512)? })
}

fn subtraction(source: &Source<'_>) -> Read {
    let share = |name: &str| option(source, name, 0..=0xFFFF).map(|it| it as u16);
    let pair = |prefix| {
        Ok::<_, Problem>([
            share(&format!("{prefix}smoothing"))?,
            share(&format!("{prefix}one_minus_smoothing"))?,
        ])
    };
    let noise = NoiseReduction {
        bits: shift(source, "smoothing_bits")?,
        share_bits: shift(source, "spectral_subtraction_bits")?,
        smoothing: [pair("")?, pair("alternate_")?],
        remaining: share("min_signal_remaining")?,
        clamps: option(source, "clamping", 0..=1)? == 1,
    };
    with_state(
        source,
        Signal::Subtraction(noise),
        Uint32,
        option(source, "num_channels", SOME_LENGTH)?,
    )
}

fn log(source: &Source<'_>) -> Read {
    let scale = option(source, "output_scale", 0..=i32::MAX as usize)? as u32;
    source.as_is(Signal::Log { correction: shift(source, "input_correction_bits")?, scale })
}

fn queue(source: &Source<'_>, queue: Queue, shape: Shape) -> Read {
    let (input, row) = (source.input(0), queue.pieces * queue.piece);
    if row == 0 || rows(source)?.1 != row {
        let what = format!("its rows {:?} are not whole pieces of {}", input.shape, queue.piece);
        return Err(Problem::malformed(what).on(input));
    }
    let op = Signal::Queue { queue, shape, reports: source.outputs.len() > 1 };
    with_state(source, op, Int16, Queue::HEADER + input.elements() / row * queue.capacity())
}

fn framer(source: &Source<'_>) -> Read {
    let ((leading, length), frame) = (rows(source)?, option(source, "frame_size", SOME_LENGTH)?);
    let prefills = option(source, "prefill", 0..=1)? == 1;
    let step = option(source, "frame_step", if prefills { 1..=frame } else { SOME_LENGTH })?;
    let (pieces, zeros) = (length / step, if prefills { frame - step } else { 0 });
    queue(
        source,
        Queue { pieces, piece: step, frame, step, zeros, repeats: 0 },
        [leading, &[pieces, frame]].concat(),
    )
}

fn stacker(source: &Source<'_>) -> Read {
    let (piece, left) = (
        option(source, "num_channels", SOME_LENGTH)?,
        option(source, "stacker_left_context", ANY_LENGTH)?,
    );
    let pieces = left + 1 + option(source, "stacker_right_context", ANY_LENGTH)?;
    let (frame, step) = (pieces * piece, option(source, "stacker_step", 1..=pieces)? * piece);
    source.input(0).expect_elements(piece)?;
    queue(
        source,
        Queue { pieces: 1, piece, frame, step, zeros: 0, repeats: left },
        [rows(source)?.0, &[frame]].concat(),
    )
}

fn delay(source: &Source<'_>) -> Read {
    let ((_, piece), zeros) = (rows(source)?, option(source, "delay_length", ANY_LENGTH)?);
    queue(
        source,
        Queue { pieces: 1, piece, frame: piece, step: piece, zeros, repeats: 0 },
        source.input(0).shape.clone(),
    )
}

fn overlap_add(source: &Source<'_>) -> Read {
    let (input, step) =
        (source.input(0), expect_own_type(source).and(option(source, "frame_step", SOME_LENGTH))?);
    let frames = input.shape[input.axis(-2)?].max(1);
    with_state(source, Signal::OverlapAdd { step }, input.dtype, input.elements() / frames)
}

fn rfft2d(source: &Source<'_>) -> Read {
    let lengths = lengths(source.input(1), 2)?;
    source.node(Signal::Rfft2d { lengths: [lengths[0], lengths[1]] }, [0])
}
