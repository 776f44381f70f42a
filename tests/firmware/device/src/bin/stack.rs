//! Logs the most stack that each kind of run takes.
#![no_std]
#![no_main]

use core::arch::asm;
use core::hint::black_box;

use device_tests::{delay, digits, mobilenet};
use dunnock::{Affine, Arena, DType, Fault, Quantization, TensorInfo, View, ViewMut};
use dunnock_kernels::checked;
use dunnock_kernels::convolution::{Conv2d, Options, Padding};

const IMAGE_INFO: TensorInfo = int8(&[1, 16, 12, 16], 1.0);
const SAME: Options = Options::new(Padding::Same);
const FILTER_INFO: TensorInfo = int8(&[16, 3, 3, 16], 0.01);
const FILTER: View<i8> = checked!(View::new(&FILTER_INFO, &[1; 2304]));
const TAPS_INFO: TensorInfo = int8(&[1, 3, 3, 16], 0.01);
const TAPS: View<i8> = checked!(View::new(&TAPS_INFO, &[1; 144]));
const CONV: Conv2d<16> = checked!(Conv2d::new(&IMAGE_INFO, FILTER, &[0; 16], &IMAGE_INFO, SAME));
const DEPTHWISE: Conv2d<16> =
    checked!(Conv2d::depthwise(&IMAGE_INFO, TAPS, &[0; 16], &IMAGE_INFO, SAME));
// Its windows are too long to gather whole.
const DEEP_INFO: TensorInfo = int8(&[16, 7, 7, 16], 0.01);
const DEEP_FILTER: View<i8> = checked!(View::new(&DEEP_INFO, &[1; 12544]));
const DEEP: Conv2d<16> =
    checked!(Conv2d::new(&IMAGE_INFO, DEEP_FILTER, &[0; 16], &IMAGE_INFO, SAME));

const PAINT: u32 = 0xA5C3_5A3C;
const PAINTED_WORDS: usize = 16 * 1024;

static IMAGE: [i8; 3072] = [0; 3072];
static SAMPLES: [i8; 16384] = [0; 16384];

const fn int8(shape: &'static [usize], scale: f32) -> TensorInfo<'static> {
    TensorInfo::new("", DType::Int8, shape)
        .quantized(Quantization::PerTensor(Affine::new(scale, 0)))
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut ARENA: Arena<65536> = Arena::new();
    static mut OUTPUT: [i8; 3072] = [0; _];
    static mut DELAY: delay::Model = delay::Model::new();

    let results = [
        measure("digits", &mut || digits::Model::new().run(ARENA, &[0; 64]).map(drop)),
        measure("mobilenet", &mut || mobilenet::Model::new().run(ARENA, &IMAGE).map(drop)),
        measure("mobilenet in steps", &mut || {
            mobilenet::Model::new().start(ARENA, &IMAGE)?.finish().map(drop)
        }),
        measure("large state", &mut || {
            DELAY.reset();
            DELAY.run(ARENA, &SAMPLES).map(drop)
        }),
        measure("by hand", &mut || {
            let input = View::new(&IMAGE_INFO, &IMAGE)?;
            [&CONV, &DEPTHWISE, &DEEP].into_iter().try_for_each(|layer| {
                black_box(layer).run(input, ViewMut::new(&IMAGE_INFO, OUTPUT)?)
            })
        }),
    ];
    defmt::info!("bound of digits: {=usize}", digits::STACK_BYTES);
    defmt::info!("bound of mobilenet: {=usize}", mobilenet::STACK_BYTES);
    defmt::info!("bound of delay: {=usize}", delay::STACK_BYTES);
    qemu_support::exit(results.into_iter().collect::<Result<(), _>>().map(|()| true))
}

#[inline(never)]
fn measure(name: &str, run: &mut dyn FnMut() -> Result<(), Fault>) -> Result<(), Fault> {
    let top = cortex_m::register::msp::read() as *mut u32;
    let mut deepest = top.wrapping_sub(PAINTED_WORDS);
    // SAFETY: this fills RAM below the stack, which nothing else uses. It is assembly because
    // unoptimised Rust would make calls there while it paints.
    unsafe {
        asm!(
            "2: stm {word}!, {{{paint}}}; cmp {word}, sp; bne 2b",
            word = inout(reg) deepest => _,
            paint = in(reg) PAINT,
        );
    }
    black_box(run)()?;
    // SAFETY: this reads the same RAM. The scan ends at this function's own frame at the latest.
    while unsafe { deepest.read_volatile() } == PAINT {
        deepest = deepest.wrapping_add(1);
    }
    defmt::info!("{=str}: {=usize}", name, top.addr() - deepest.addr());
    Ok(())
}
