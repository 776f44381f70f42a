//! What every kernel implements, and how it gets its operands.

use core::mem::take;
use core::ops::Range;

use bytemuck::Pod;
use dunnock_core::Fault;

/// The most inputs that a layer can have, constants included.
pub const MAX_INPUTS: usize = 8;
/// The most outputs that a layer can have, scratch and state included.
pub const MAX_OUTPUTS: usize = 5;

/// A kernel with everything about it that is known at build time.
///
/// A layer divides its work into *units*, such as output pixels, rows or elements, and runs any
/// *band* of consecutive units, in any order. That lets its output overlap its input, lets it run
/// from line buffers, and lets inference pause between bands.
///
/// Each operand arrives cut to the bytes that the band touches, as its
/// [`Access`](crate::schedule::Access) describes. It is aligned to its element type and no more,
/// except that constants and scratch are aligned to at least four bytes. Scratch holds noise on
/// entry to every band.
pub trait Layer: Sync {
    /// Computes the units in `band`, which is never empty.
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault>;

    /// The same for [`Aligned`](super::Aligned), with no unaligned access. It is not
    /// in the vtable, so other firmware does not link it.
    fn run_aligned(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault>
    where
        Self: Sized,
    {
        self.run(band, operands)
    }
}

/// The bytes that one band reads and writes.
pub struct Operands<'a> {
    /// `None` marks an input that is the very bytes of output 0.
    pub(crate) inputs: [Option<&'a [u8]>; MAX_INPUTS],
    pub(crate) outputs: [&'a mut [u8]; MAX_OUTPUTS],
}

impl Default for Operands<'_> {
    // Spelled out, and not all zero bits, this stays a few stores instead of a loop or a `memclr`.
    #[inline(always)]
    fn default() -> Self {
        let empty = || Some(&[][..]);
        Self {
            inputs: [empty(), empty(), empty(), empty(), empty(), empty(), empty(), empty()],
            outputs: [&mut [], &mut [], &mut [], &mut [], &mut []],
        }
    }
}

impl<'a> Operands<'a> {
    /// Operands for running a layer outside a schedule. An input of `None` is output 0 itself.
    pub fn new<const N: usize>(inputs: &[Option<&'a [u8]>], outputs: [&'a mut [u8]; N]) -> Self {
        let mut operands = Self::default();
        operands.inputs.iter_mut().zip(inputs).for_each(|(slot, input)| *slot = *input);
        operands.outputs.iter_mut().zip(outputs).for_each(|(slot, output)| *slot = output);
        operands
    }

    /// Input `index`.
    #[inline]
    pub fn input<T: Pod>(&self, index: usize) -> Result<&'a [T], Fault> {
        self.input_unless_in_place(index)?.ok_or(Fault::Buffer)
    }

    /// Input `index` of a layer that can run in place, or `None` if output 0 holds its values.
    #[inline]
    pub fn input_unless_in_place<T: Pod>(&self, index: usize) -> Result<Option<&'a [T]>, Fault> {
        match *self.inputs.get(index).ok_or(Fault::Buffer)? {
            None => Ok(None),
            // An empty slice has no alignment to speak of.
            Some([]) => Ok(Some(&[])),
            Some(bytes) => bytemuck::try_cast_slice(bytes).map(Some).map_err(|_| Fault::Buffer),
        }
    }

    /// Takes output `index`; taking it again gives an empty slice.
    #[inline]
    pub fn output<T: Pod>(&mut self, index: usize) -> Result<&'a mut [T], Fault> {
        match take(self.outputs.get_mut(index).ok_or(Fault::Buffer)?) {
            [] => Ok(&mut []),
            bytes => bytemuck::try_cast_slice_mut(bytes).map_err(|_| Fault::Buffer),
        }
    }
}

/// Keeps the loop that it is in from being unrolled, where that would cost more flash than it is
/// worth. It adds no instruction.
#[inline(always)]
pub(crate) fn keep_rolled() {
    core::hint::black_box(());
}
