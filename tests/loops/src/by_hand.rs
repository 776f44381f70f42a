//! Seeded layers of every kernel that is called by hand. The host holds their outputs to references, and
//! each instruction set must give the host's [`checksum`].

use dunnock_core::{Affine, DType, Fault, Quantization, TensorInfo, View, ViewMut};
use dunnock_kernels::add::Add;
use dunnock_kernels::convolution::{Activation, Conv2d, Options, Padding};
use dunnock_kernels::dense::Dense;
use dunnock_kernels::pooling::Pool2d;
use dunnock_kernels::quantize::Requantize;
use dunnock_kernels::softmax::Softmax;
use fastrand::Rng;

/// How many layers there are.
pub const LAYERS: u64 = 240;
/// The most values of a tensor.
const VALUES: usize = 10_000;

/// A kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named after the kernels")]
pub enum Kind {
    Conv,
    Depthwise,
    Dense,
    MaxPool,
    AveragePool,
    Add,
    Softmax,
    Requantize,
}

/// How a window slides. Each pair is down, then across.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "named after the options")]
pub struct Sliding {
    pub filter: [usize; 2],
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    pub padding: Padding,
}

/// A layer that has run.
#[derive(Clone, Copy, Debug)]
pub struct Layer<'a> {
    /// Its kernel.
    pub kind: Kind,
    /// Its window, if the kernel has one.
    pub sliding: Sliding,
    /// Its activation, likewise.
    pub activation: Activation,
    /// The input.
    pub input: View<'a, i8>,
    /// The weights, or a sum's other input.
    pub second: View<'a, i8>,
    /// The biases, if the kernel has any.
    pub bias: &'a [i32],
    /// What it gave.
    pub output: View<'a, i8>,
}

/// A hash of every layer's output.
pub fn checksum() -> Result<u32, Fault> {
    let mut hash = 0u32;
    for seed in 0..LAYERS {
        run(seed, &mut |layer| {
            hash = layer
                .output
                .values()
                .iter()
                .fold(hash, |hash, &it| hash.wrapping_mul(31).wrapping_add(it as u32));
        })?;
    }
    Ok(hash)
}

/// Draws a layer, runs it, and shows it to `visit`.
pub fn run(seed: u64, visit: &mut dyn FnMut(Layer<'_>)) -> Result<(), Fault> {
    use Kind::*;
    let kinds = [
        Conv,
        Depthwise,
        Conv,
        Dense,
        Conv,
        Depthwise,
        MaxPool,
        AveragePool,
        Add,
        Softmax,
        Requantize,
    ];
    let (kind, rng) = (kinds[seed as usize % kinds.len()], &mut Rng::with_seed(seed));
    match seed % 5 {
        0 => with_channels::<1>(kind, rng, visit),
        1 => with_channels::<6>(kind, rng, visit),
        2 => with_channels::<8>(kind, rng, visit),
        3 => with_channels::<19>(kind, rng, visit),
        _ => with_channels::<36>(kind, rng, visit),
    }
}

/// It draws no `usize`, as those differ between the host and the device.
fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[usize::from(rng.u8(..choices.len() as u8))]
}

/// A scale of up to twice `least`.
fn affine(rng: &mut Rng, least: f32) -> Affine {
    let (scale, any) = (least * (1.0 + f32::from(rng.u8(..)) / 256.0), rng.i32(-128..128));
    Affine::new(scale, pick(rng, &[-128, any, any]))
}

fn int8(shape: &[usize], affine: Affine) -> TensorInfo<'_> {
    TensorInfo::new("", DType::Int8, shape).quantized(Quantization::PerTensor(affine))
}

impl Sliding {
    /// A window that suits `kind`, and the rows and columns of its outputs.
    fn new(kind: Kind, image: [usize; 2], rng: &mut Rng) -> (Self, [usize; 2]) {
        let is_dilated = matches!(kind, Kind::Conv | Kind::Depthwise) && rng.u8(..4) == 0;
        let any = [(); 3].map(|()| [pick(rng, &[1, 2, 3]), pick(rng, &[1, 2, 3])]);
        let mut sliding = Self {
            filter: pick(rng, &[[1, 1], [3, 3], [3, 3], [2, 5], any[0]]),
            stride: pick(rng, &[[1, 1], [1, 1], [2, 2], any[1]]),
            dilation: if is_dilated { any[2] } else { [1, 1] },
            padding: Padding::Same,
        };
        if !matches!(kind, Kind::Conv | Kind::Depthwise | Kind::MaxPool | Kind::AveragePool) {
            (sliding.filter, sliding.stride) = ([1, 1], [1, 1]);
        }
        let mut places = [0, 1]
            .map(|at| image[at].saturating_sub((sliding.filter[at] - 1) * sliding.dilation[at]));
        if places.contains(&0) || rng.bool() {
            places = image;
        } else {
            sliding.padding = Padding::Valid;
        }
        (sliding, [0, 1].map(|axis| places[axis].div_ceil(sliding.stride[axis])))
    }

    fn options(self, activation: Activation) -> Options {
        let Self { stride, dilation, padding, .. } = self;
        Options::new(padding)
            .stride(stride[0], stride[1])
            .dilation(dilation[0], dilation[1])
            .activation(activation)
    }
}

fn with_channels<const N: usize>(
    kind: Kind,
    rng: &mut Rng,
    visit: &mut dyn FnMut(Layer<'_>),
) -> Result<(), Fault> {
    let (batch, image) =
        (pick(rng, &[1, 1, 2]), [pick(rng, &[1, 2, 3, 4]), pick(rng, &[1, 2, 5, 7, 26])]);
    let (sliding @ Sliding { filter, .. }, [rows, columns]) = Sliding::new(kind, image, rng);
    let divisor = if N.is_multiple_of(2) && rng.u8(..4) == 0 { 2 } else { 1 };
    let each = pick(rng, &[1, 3, 4, 9, 23]);
    let (inputs, weight_shape) = match kind {
        Kind::Conv => (each * divisor, &[N, filter[0], filter[1], each][..]),
        Kind::Depthwise => (N / divisor, &[1, filter[0], filter[1], N][..]),
        Kind::Dense => (2 * each + 1, &[N, 2 * each + 1][..]),
        _ => (N, &[batch, image[0], image[1], N][..]),
    };
    let (input_shape, output_shape) =
        ([batch, image[0], image[1], inputs], [batch, rows, columns, N]);
    let (from, to) = (affine(rng, 0.02), affine(rng, 0.03));
    let to = match kind {
        Kind::MaxPool | Kind::AveragePool => from,
        Kind::Softmax => Affine::new(1.0 / 256.0, -128),
        _ => to,
    };

    // Most layers keep their outputs in range. A few have tiny weights, and multipliers that shift left.
    let (depth, is_coarse) = (weight_shape.iter().product::<usize>() / N, rng.u8(..8) == 0);
    let least = if is_coarse { 0.6 } else { 0.004 / depth.isqrt() as f32 };
    let channels = &[(); N].map(|()| Affine { zero_point: 0, ..affine(rng, least) });
    let second = TensorInfo::new("", DType::Int8, weight_shape).quantized(match kind {
        Kind::Conv | Kind::Depthwise | Kind::Dense if rng.bool() => {
            Quantization::PerTensor(channels[0])
        }
        Kind::Conv | Kind::Dense => Quantization::PerAxis { axis: 0, channels },
        Kind::Depthwise => Quantization::PerAxis { axis: 3, channels },
        _ if rng.u8(..3) == 0 => Quantization::PerTensor(from),
        _ => Quantization::PerTensor(affine(rng, 0.015)),
    });
    let weights = if is_coarse { -1..=1 } else { pick(rng, &[-127, -127, -128])..=127 };
    let bias = &[(); N].map(|()| (rng.i32(-80..80) as f32 / least) as i32);
    let activation = match kind {
        Kind::Softmax | Kind::Requantize => Activation::None,
        _ => pick(rng, &[Activation::None, Activation::Relu, Activation::Relu6]),
    };

    let (from, to, options) =
        (&int8(&input_shape, from), &int8(&output_shape, to), sliding.options(activation));
    let [input, others, output] = &mut [[0i8; VALUES]; 3];
    let (input, others) = (&mut input[..from.elements()], &mut others[..second.elements()]);
    input.fill_with(|| rng.i8(..));
    others.fill_with(|| rng.i8(weights.clone()));
    let (input, second) = (View::new(from, input)?, View::new(&second, others)?);
    let result = ViewMut::new(to, &mut output[..to.elements()])?;
    match kind {
        Kind::Conv => Conv2d::new(from, second, bias, to, options)?.run(input, result),
        Kind::Depthwise => Conv2d::depthwise(from, second, bias, to, options)?.run(input, result),
        Kind::Dense => Dense::new(from, second, bias, to, activation)?.run(input, result),
        Kind::MaxPool => Pool2d::max(from, filter, to, options)?.run(input, result),
        Kind::AveragePool => Pool2d::average(from, filter, to, options)?.run(input, result),
        Kind::Add => Add::new([from, second.info()], to, activation)?.run([input, second], result),
        Kind::Softmax => Softmax::new(from, to)?.run(input, result),
        Kind::Requantize => Requantize::new(from, to)?.run(input, result),
    }?;
    let output = View::new(to, &output[..to.elements()])?;
    visit(Layer { kind, sliding, activation, input, second, bias, output });
    Ok(())
}
