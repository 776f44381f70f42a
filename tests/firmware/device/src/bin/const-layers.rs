//! Uses every kernel that is called by hand, as a constant. It links only if none can panic.
#![no_std]
#![no_main]

#[path = "../../../../../board-examples/mps2-an386/src/bin/by-hand/network.rs"]
mod network;
#[path = "../../../../../board-examples/mps2-an386/src/bin/by-hand/tensors.rs"]
mod tensors;

use core::hint::black_box;

use dunnock_core::{Affine, Fault, Quantization, TensorInfo, View, ViewMut};
use dunnock_kernels::add::Add;
use dunnock_kernels::checked;
use dunnock_kernels::convolution::{Activation, Conv2d, Options, Padding};
use dunnock_kernels::pooling::Pool2d;
use dunnock_kernels::quantize::Requantize;
use tensors::IMAGE;

device_tests::forbid_panics!();

const SAME: Options = Options::new(Padding::Same).activation(Activation::Relu6);
const TAPS: TensorInfo = IMAGE.quantized(Quantization::PerTensor(Affine::new(0.01, 0)));
const FILTER: View<i8> = checked!(View::new(&TAPS, &[1; 64]));
const DEPTHWISE: Conv2d<1> = checked!(Conv2d::depthwise(&IMAGE, FILTER, &[0], &IMAGE, SAME));
const AVERAGE: Pool2d = checked!(Pool2d::average(&IMAGE, [3, 3], &IMAGE, SAME));
const ADD: Add = checked!(Add::new([&IMAGE; 2], &IMAGE, Activation::Relu6));
const REQUANTIZE: Requantize = checked!(Requantize::new(&IMAGE, &IMAGE));

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        _ = black_box(network::classify(black_box(&[0; 64])));
        _ = black_box(the_rest(black_box(&IMAGE), black_box(&[]), black_box(&mut [])));
    }
}

fn the_rest(info: &TensorInfo<'_>, values: &[i8], output: &mut [i8]) -> Result<(), Fault> {
    let input = View::new(info, values)?;
    black_box(&DEPTHWISE).run(input, ViewMut::new(info, output)?)?;
    black_box(&AVERAGE).run(input, ViewMut::new(info, output)?)?;
    black_box(&ADD).run([input; 2], ViewMut::new(info, output)?)?;
    black_box(&REQUANTIZE).run(input, ViewMut::new(info, output)?)
}
