//! int8 maximum and average pools by hand, with TFLM's bytes.
//!
//! ```
//! # use dunnock_core::{Affine, DType, Fault, Quantization, TensorInfo, View, ViewMut};
//! # const fn int8(shape: &'static [usize], scale: f32, zero_point: i32) -> TensorInfo<'static> {
//! #     TensorInfo::new("", DType::Int8, shape).quantized(Quantization::PerTensor(Affine::new(scale, zero_point)))
//! # }
//! use dunnock_kernels::checked;
//! use dunnock_kernels::pooling::{Options, Padding, Pool2d};
//!
//! const IMAGE: TensorInfo = int8(&[1, 2, 4, 1], 0.1, 0);
//! const HALF: TensorInfo = int8(&[1, 1, 2, 1], 0.1, 0);
//! const POOL: Pool2d = checked!(Pool2d::max(&IMAGE, [2, 2], &HALF, Options::new(Padding::Valid).stride(2, 2)));
//!
//! let mut half = [0; 2];
//! POOL.run(View::new(&IMAGE, &[1, 5, -2, -9, 3, 4, -7, -8])?, ViewMut::new(&HALF, &mut half)?)?;
//! assert_eq!(half, [5, -2]);
//! # Ok::<(), Fault>(())
//! ```

use bytemuck::{cast_slice, cast_slice_mut};
use dunnock_core::{Fault, Mismatch, TensorInfo, View, ViewMut};

use crate::base::{Layer, Operands, Window, cut};
use crate::descriptors::{attempt, expect, int8_affine, require, same_affine};
pub use crate::options::{Activation, Options, Padding};
use crate::tuned::scalar::{AveragePool, MaxPool, Pool};

/// The sums that an average keeps on the stack.
const SUMS: usize = 128;

type Kernel = fn(Pool, &[u8], &mut [u8]) -> Result<(), Fault>;

/// A pool, checked and ready to run.
///
/// Its input and output are int8, `[batch, rows, columns, channels]`, with one scale and zero point for
/// both. A window has no dilation, and only its pixels inside the image count. The constructors give
/// [`Fault::Type`], [`Fault::Shape`] or [`Fault::Quantization`] for descriptors that break these rules.
#[derive(Clone, Copy, Debug)]
pub struct Pool2d<'a> {
    tensors: [&'a TensorInfo<'a>; 2],
    pool: Pool,
    /// A pointer, so that firmware links only the kernels that it uses.
    kernel: Kernel,
}

impl<'a> Pool2d<'a> {
    /// The greatest value in each window of `[rows, columns]`.
    pub const fn max(
        input: &'a TensorInfo<'a>,
        filter: [usize; 2],
        output: &'a TensorInfo<'a>,
        options: Options,
    ) -> Result<Self, Fault> {
        Mismatch::unexplained(Self::explain_max(input, filter, output, options))
    }

    /// The mean, with ties away from zero, in each window of `[rows, columns]`.
    pub const fn average(
        input: &'a TensorInfo<'a>,
        filter: [usize; 2],
        output: &'a TensorInfo<'a>,
        options: Options,
    ) -> Result<Self, Fault> {
        Mismatch::unexplained(Self::explain_average(input, filter, output, options))
    }

    /// Pools each image of the batch.
    ///
    /// The views must have the shapes and quantization that the constructor was given, or this gives
    /// [`Fault::Shape`] or [`Fault::Quantization`].
    pub fn run(&self, input: View<'_, i8>, mut output: ViewMut<'_, i8>) -> Result<(), Fault> {
        expect(input.info(), self.tensors[0])?;
        expect(output.info(), self.tensors[1])?;
        let Pool { window: window @ Window { rows, columns }, channels, .. } = self.pool;
        let (mut input, mut output) =
            (cast_slice(input.values()), cast_slice_mut(output.values_mut()));
        while !output.is_empty() {
            let image =
                input.split_off(..rows.input.wrapping_mul(columns.input).wrapping_mul(channels));
            let pooled = cut(&mut output, window.pixels().wrapping_mul(channels))?;
            (self.kernel)(self.pool, image.ok_or(Fault::Buffer)?, pooled)?;
        }
        Ok(())
    }

    #[doc(hidden)]
    pub const fn explain_max(
        input: &'a TensorInfo<'a>,
        filter: [usize; 2],
        output: &'a TensorInfo<'a>,
        options: Options,
    ) -> Result<Self, Mismatch> {
        Self::new([input, output], filter, options, max)
    }

    #[doc(hidden)]
    pub const fn explain_average(
        input: &'a TensorInfo<'a>,
        filter: [usize; 2],
        output: &'a TensorInfo<'a>,
        options: Options,
    ) -> Result<Self, Mismatch> {
        Self::new([input, output], filter, options, average)
    }

    const fn new(
        tensors @ [input, output]: [&'a TensorInfo<'a>; 2],
        filter: [usize; 2],
        options: Options,
        kernel: Kernel,
    ) -> Result<Self, Mismatch> {
        let (window, [channels, outputs]) = attempt!(options.window(input, filter, output));
        require!(matches!(options.dilation, [1, 1]), Shape, "a pool has no dilation");
        require!(outputs == channels, Shape, "the output's channels (axis 3) are not the input's");
        let affine = attempt!(int8_affine(input));
        require!(
            same_affine(affine, attempt!(int8_affine(output))),
            Quantization,
            "a pool's output has its input's scale and zero point"
        );
        let range = options.activation.range(affine);
        let pool = Pool { window, channels, clamp: [range.min, range.max] };
        require!(
            pool.fits() && filter[0].saturating_mul(filter[1]) < 1 << 16,
            Shape,
            "the pool has tens of thousands of channels, columns or taps"
        );
        Ok(Self { tensors, pool, kernel })
    }
}

fn max(pool: Pool, input: &[u8], output: &mut [u8]) -> Result<(), Fault> {
    MaxPool { pool }.run(0..pool.window.pixels(), &mut Operands::new(&[Some(input)], [output]))
}

fn average(pool: Pool, input: &[u8], output: &mut [u8]) -> Result<(), Fault> {
    let (block, sums) = (pool.channels.min(SUMS), &mut [0i32; SUMS]);
    let layer =
        AveragePool { pool, tile: SUMS.checked_div(pool.channels).unwrap_or(0).max(1), block };
    layer.run(
        0..pool.window.pixels(),
        &mut Operands::new(&[Some(input)], [output, cast_slice_mut(sums)]),
    )
}
