//! One input vector times the filters of any number of channels.

use dunnock_core::Fault;

use super::{Form, Limits};

/// What a [`Row`] unrolls.
///
/// The filters are a stream of groups of [`width`](Self::width) channels, each in lane order: the
/// biases; for every 16 inputs, or what is left of them, each channel's weights; then the vectors
/// of [`Form::vectors`] for every four lanes. The last group overlaps the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowShape {
    /// The length of the input vector.
    pub depth: usize,
    /// The channels that a group stores: 8 or 4, or all of them if there are fewer than 4.
    pub stored: usize,
    /// Whether all lanes have one scale, whose vectors are then passed beside the stream.
    pub uniform: bool,
    /// The requantization.
    pub form: Form,
}

impl RowShape {
    /// The channels that a group computes.
    pub const fn width(&self) -> usize {
        if self.stored == 8 { 8 } else { 4 }
    }

    /// The words that a group takes in the stream.
    pub const fn group_words(&self) -> usize {
        let vectors = if self.uniform { 0 } else { self.form.vectors() };
        let quad = self.depth.wrapping_add(vectors.wrapping_add(1).wrapping_mul(4));
        quad.wrapping_mul(self.width() / 4)
    }
}

#[cfg(helium)]
type Routine = unsafe extern "C" fn(*const i8, *mut i8, *const i32, usize, Limits, *const i32);

/// The routine of a dense layer, and of a convolution's odd pixel.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    shape: RowShape,
    group_words: usize,
    #[cfg(helium)]
    routine: Routine,
}

impl Row {
    /// The instance for a [`RowShape`].
    pub const fn new<
        const DEPTH: usize,
        const STORED: usize,
        const UNIFORM: bool,
        const FORM: u8,
    >() -> Self {
        const { assert!(DEPTH > 0 && DEPTH < 1 << 26 && matches!(STORED, 1..=4 | 8) && FORM < 3) };
        let shape = RowShape {
            depth: DEPTH,
            stored: STORED,
            uniform: UNIFORM,
            form: Form::from_parameter(FORM),
        };
        Self {
            shape,
            group_words: shape.group_words(),
            #[cfg(helium)]
            routine: routine::<DEPTH, STORED, UNIFORM, FORM>,
        }
    }

    /// The twin, for a shape that is known only at run time.
    #[cfg(not(helium))]
    pub const fn twin(shape: RowShape) -> Self {
        Self { shape, group_words: shape.group_words() }
    }

    /// What this instance unrolls.
    pub const fn shape(&self) -> &RowShape {
        &self.shape
    }

    /// The words of the stream that `channels` take.
    #[inline]
    pub(super) const fn stream_words(&self, channels: usize) -> usize {
        let groups =
            if self.shape.stored == 8 { channels.div_ceil(8) } else { channels.div_ceil(4) };
        groups.saturating_mul(self.group_words)
    }

    /// Computes a channel for each byte of `output`, which must hold a group's at least.
    /// `shared` is the scale of a uniform shape.
    #[inline]
    pub(super) fn run(
        &self,
        input: &[i8],
        output: &mut [i8],
        [stream, shared]: [&[i32]; 2],
        limits: Limits,
    ) -> Result<(), Fault> {
        let fits = input.len() >= self.shape.depth
            && output.len() >= self.shape.stored
            && stream.len() >= self.stream_words(output.len())
            && (!self.shape.uniform || shared.len() / 4 >= self.shape.form.vectors());
        if !fits {
            return Err(Fault::Buffer);
        }
        self.call(input, output, [stream, shared], limits).ok_or(Fault::Buffer)
    }

    #[cfg(helium)]
    #[allow(unsafe_code)]
    #[inline]
    fn call(
        &self,
        input: &[i8],
        output: &mut [i8],
        [stream, shared]: [&[i32]; 2],
        limits: Limits,
    ) -> Option<()> {
        let (to, channels) = (output.as_mut_ptr(), output.len());
        // SAFETY: `run` has held each slice against the shape that the routine was built for.
        unsafe {
            (self.routine)(input.as_ptr(), to, stream.as_ptr(), channels, limits, shared.as_ptr())
        };
        Some(())
    }

    #[cfg(not(helium))]
    fn call(
        &self,
        input: &[i8],
        output: &mut [i8],
        [stream, shared]: [&[i32]; 2],
        limits: Limits,
    ) -> Option<()> {
        let (RowShape { depth, stored, uniform, form }, width) = (self.shape, self.shape.width());
        for (group, first) in super::requantize::group_starts(output.len(), width).enumerate() {
            let (biases, rest) = stream.get(group * self.group_words..)?.split_at_checked(width)?;
            let (weights, scales) = rest.split_at_checked(depth * width / 4)?;
            let weights: &[i8] = bytemuck::try_cast_slice(weights).ok()?;
            for (lane, &bias) in biases.iter().enumerate().take(stored) {
                let mut sum = bias;
                for (index, values) in input.get(..depth)?.chunks(super::VECTOR).enumerate() {
                    let own = weights.get(index * super::VECTOR * width + lane * values.len()..)?;
                    let products = values.iter().zip(own).map(|(&x, &w)| x as i32 * w as i32);
                    sum = sum.wrapping_add(products.sum());
                }
                let channel = first + super::lane_channel(width, lane);
                let (scales, lane) = if uniform { (shared, lane % 4) } else { (scales, lane) };
                *output.get_mut(channel)? = form.apply(sum, scales, lane, limits)?;
            }
        }
        Some(())
    }
}

#[cfg(helium)]
#[allow(unsafe_code)]
#[unsafe(naked)]
unsafe extern "C" fn routine<
    const DEPTH: usize,
    const STORED: usize,
    const UNIFORM: bool,
    const FORM: u8,
>(
    input: *const i8,
    output: *mut i8,
    stream: *const i32,
    channels: usize,
    limits: Limits,
    shared: *const i32,
) {
    routine!("row.s", depth = const DEPTH, stored = const STORED, uniform = const UNIFORM as u8, form = const FORM)
}
