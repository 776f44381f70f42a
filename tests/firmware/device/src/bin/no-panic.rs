//! Uses every kernel and the whole runtime on unknown values. It links only if none can panic.
#![no_std]
#![no_main]

use core::hint::black_box;
use core::pin::Pin;
use core::task::{Context, Waker};

use device_tests::{delay, digits, mel_ear, micro_ear, pair, shapes};
use dunnock::boxes::{self, Head, Yolo};
use dunnock::fixed::types::I16F16;
use dunnock::observe::{Band, Observer, Timer};
use dunnock::pixels::{self, Area, Bilinear, Camera, Filter, Format, Nearest, Scaler};
use dunnock::slot::{Firmware, Image};
use dunnock::{Affine, DType, Fault, Model, Multiplier, Units, View, ViewMut, Window, features};
use dunnock_kernels::add::Add;
use dunnock_kernels::convolution::{Activation, Conv2d, Options, Padding};
use dunnock_kernels::dense::Dense;
use dunnock_kernels::pooling::Pool2d;
use dunnock_kernels::quantize::{Requantize, dequantize, quantize};
use dunnock_kernels::softmax::Softmax;

device_tests::forbid_panics!();

type Arena = dunnock::Arena<{ 1 << 20 }>;

macro_rules! models {
    ($($module:ident: $name:literal),*) => {
        device_tests::modules!($($module: $name),*);

        fn run_every_kernel(arena: &mut Arena) {
            $(run::<$module::Model>(arena);)*
        }
    };
}
include!(concat!(env!("OUT_DIR"), "/every_kernel.rs"));

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut ARENA: Arena = Arena::new();
    loop {
        run_every_kernel(ARENA);
        run::<delay::Model>(ARENA);
        run::<pair::Model>(ARENA);
        observe(ARENA);
        black_box(open_slot(ARENA));
        _ = black_box(see::<pixels::Rgb565Be, _>(ARENA, Nearest));
        _ = black_box(see::<pixels::Yuyv, _>(ARENA, Bilinear::<192>::new()));
        _ = black_box(see::<pixels::Rgb888, _>(ARENA, Area::<192>::new()));
        _ = black_box(listen(black_box(&[])));
        _ = black_box(run_by_hand(black_box(&[]), black_box(&mut [])));
        prepare_and_read(black_box(&[]), black_box(&[]));
    }
}

fn run<M: Model>(arena: &mut Arena) {
    let mut model = black_box(M::default());
    _ = black_box(model.run_with(arena, |input| drop(black_box(input))));
    black_box(&mut model).reset();
}

fn listen(samples: &[i16]) -> Result<(), Fault> {
    black_box(mel_ear::FrontEnd::new()).push(samples, |frame| _ = black_box(frame))?;
    let mut arena = dunnock::Arena::<{ micro_ear::ARENA_BYTES }>::new();
    black_box(micro_ear::Listener::new()).push(&mut arena, samples, |window| _ = black_box(window))
}

fn see<F: Format, K: Filter>(arena: &mut Arena, filter: K) -> Result<(), Fault> {
    let (camera, mut model) = (black_box(Camera::<F>::new(0, 0)), shapes::Model::new());
    let mut scaler = Scaler::new(camera, filter, black_box(&shapes::INPUT), black_box(&[]))?;
    let mut inference = black_box(model.start_rows(arena)?.suspend()).resume(&mut model, arena)?;
    black_box(&mut scaler).push(black_box(&[]), &mut inference)?;
    inference.push_rows(black_box(&[]))?;
    _ = black_box(inference.suspend().step(&mut model, arena, black_box(0)));

    let output = View::<i8>::new(black_box(&shapes::OUTPUT), black_box(&[]))?;
    black_box(boxes::fomo::<4, _>(output, black_box(0.5))?);
    let head = Head::new(output, black_box(boxes::Layout::XGrid))?;
    black_box(black_box(Yolo::new(0, 0)).decode::<4, _>(black_box(&[head])));
    Ok(())
}

fn open_slot(arena: &mut Arena) -> Option<()> {
    let image = Image::check(black_box(&[]), black_box(&Firmware::new(""))).ok()?;
    black_box(image.input_units::<i8>(black_box(0)).ok()?);
    let state = &mut dunnock::Arena::<64>::new();
    // SAFETY: this firmware is linked and never run.
    let mut slot = unsafe { image.open(state) }.ok()?;
    black_box(slot.run::<i8, bool, _>(arena, black_box(&[])).ok()).map(drop)
}

struct Outputs;

impl Observer for Outputs {
    fn leave(&mut self, band: &Band<'_>) {
        black_box(band.output());
    }
}

fn observe(arena: &mut Arena) {
    let (mut model, mut timer) =
        (digits::Model::new(), Timer::new(&digits::LAYERS, || black_box(0)));
    if let Ok(inference) = model.start(arena, black_box(&[0; 64])) {
        let mut future = inference.observe((&mut timer, Outputs)).finish_async(black_box(0));
        let poll = black_box(Pin::new(&mut future)).poll(&mut Context::from_waker(Waker::noop()));
        _ = black_box(poll.map_ok(digits::Label::best));
    }
    black_box(timer.total());
}

fn run_by_hand(values: &[i8], output: &mut [i8]) -> Result<(), Fault> {
    black_box(Multiplier::from_real(black_box(0.0)));
    let (info, options) = black_box((&digits::OUTPUT, Options::new(Padding::Same)));
    let new = if black_box(true) { Conv2d::<4>::new } else { Conv2d::depthwise };
    let conv = new(info, View::new(info, values)?, black_box(&[0; 4]), info, options)?;
    let (input, activation) = (View::new(info, values)?, black_box(Activation::Relu6));
    conv.run(input, ViewMut::new(info, output)?)?;
    Dense::new(info, input, &[0; 4], info, activation)?.run(input, ViewMut::new(info, output)?)?;
    let new = if black_box(true) { Pool2d::max } else { Pool2d::average };
    new(info, black_box([1; 2]), info, options)?.run(input, ViewMut::new(info, output)?)?;
    Add::new(black_box([info; 2]), info, activation)?
        .run([input; 2], ViewMut::new(info, output)?)?;
    Softmax::new(info, black_box(info))?.run(input, ViewMut::new(info, output)?)?;
    Requantize::new(info, black_box(info))?.run(input, ViewMut::new(info, output)?)?;
    quantize(View::new(black_box(info), black_box(&[]))?, ViewMut::new(info, output)?)?;
    dequantize(input, ViewMut::new(black_box(info), black_box(&mut []))?)
}

fn prepare_and_read(reals: &[f32], scores: &[i8]) {
    let mut window = black_box(Window::<i8, 10, 3>::new());
    black_box(window.push(black_box(0)));
    window.copy_to(black_box(&mut [0; 10]));
    black_box((features::magnitude(reals), features::rms(reals), features::log_power(reals)));
    black_box(features::tilt(black_box([0.0; 3])));
    black_box((dunnock::top_k::<3, _>(scores), dunnock::best(reals)));

    let affine = Affine::from_range(black_box(0.0), black_box(1.0), black_box(DType::Int8));
    if let Some(units) = affine.map(Units::<i16>::new) {
        black_box((units.quantize(black_box(0.0)), units.dequantize(black_box(0))));
        black_box(units.quantize_fixed(black_box(I16F16::ZERO)));
        black_box(units.dequantize_fixed::<I16F16>(black_box(0)));
    }
    _ = black_box(
        View::new(black_box(&digits::OUTPUT), scores).map(|view| view.get(black_box(&[]))),
    );
}
