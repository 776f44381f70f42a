//! The arithmetic of a depthwise convolution: each channel's taps times its own weights.

use dunnock_core::Fault;

use super::walk::Scan;
use super::{Footprint, Form, Lanes, Limits, TapsShape, Walk};

/// The routine's operands besides the scan.
#[cfg(helium)]
#[repr(C)]
struct Work {
    stream: *const i32,
    /// The groups that overlap nothing.
    whole_groups: usize,
    stream_end: *const i32,
    output_end: *mut i8,
    table: *mut i32,
    padding: *mut i32,
    inputs: usize,
    limits: Limits,
}

#[cfg(helium)]
type Routine = unsafe extern "C" fn(&mut Scan<'_>, *mut i8, &Work);

/// The routine of a depthwise convolution, bound to a number of channels.
#[derive(Clone, Copy, Debug)]
pub struct Taps {
    shape: TapsShape,
    inputs: usize,
    outputs: usize,
    whole_groups: usize,
    stream_words: usize,
    #[cfg(helium)]
    table_words: usize,
    scratch_words: usize,
    #[cfg(helium)]
    routine: Routine,
}

impl Taps {
    /// The instance for a [`TapsShape`], on pixels of `whole_groups` groups and, if `OVERLAP` is
    /// not zero, one more.
    pub const fn new<
        const ROWS: usize,
        const COLUMNS: usize,
        const LANES: u8,
        const OVERLAP: usize,
        const PAIRED: bool,
        const FORM: u8,
    >(
        whole_groups: u16,
    ) -> Self {
        let shape = const {
            let shape = shape::<ROWS, COLUMNS, LANES, OVERLAP, PAIRED, FORM>();
            assert!(ROWS > 0 && COLUMNS > 0 && ROWS * COLUMNS < 1 << 10 && FORM < 3);
            assert!(OVERLAP < shape.lanes.outputs());
            assert!(OVERLAP.is_multiple_of(1 << shape.lanes.sharing()));
            assert!(OVERLAP.is_multiple_of(2) || LANES != Lanes::TwoPixels as u8);
            shape
        };
        Self::sized(
            shape,
            whole_groups,
            #[cfg(helium)]
            routine::<ROWS, COLUMNS, LANES, OVERLAP, PAIRED, FORM>,
        )
    }

    /// The twin, for a shape that is known only at run time.
    #[cfg(not(helium))]
    pub const fn twin(shape: TapsShape, whole_groups: u16) -> Self {
        Self::sized(shape, whole_groups)
    }

    const fn sized(shape: TapsShape, whole_groups: u16, #[cfg(helium)] routine: Routine) -> Self {
        let whole_groups = whole_groups as usize;
        let groups = whole_groups.wrapping_add((shape.overlap > 0) as usize);
        let outputs = groups.wrapping_mul(shape.lanes.outputs()).wrapping_sub(shape.overlap);
        let inputs = outputs.wrapping_shr(shape.lanes.sharing());
        let padding_words = inputs.wrapping_mul(shape.padding_pixels()).div_ceil(4);
        Self {
            shape,
            inputs,
            outputs,
            whole_groups,
            stream_words: groups.wrapping_mul(shape.group_words()),
            #[cfg(helium)]
            table_words: shape.table_words(),
            scratch_words: shape.table_words().wrapping_add(padding_words),
            #[cfg(helium)]
            routine,
        }
    }

    /// What this instance unrolls.
    pub const fn shape(&self) -> &TapsShape {
        &self.shape
    }

    /// The groups that overlap nothing.
    pub const fn whole_groups(&self) -> usize {
        self.whole_groups
    }

    /// The channels of an output pixel.
    pub const fn outputs(&self) -> usize {
        self.outputs
    }

    /// The scratch that the routine needs.
    pub const fn scratch_words(&self) -> usize {
        self.scratch_words
    }

    /// The length of its stream.
    pub(super) const fn stream_words(&self) -> usize {
        self.stream_words
    }

    /// Starts on a band, at its first output pixel.
    #[inline(always)]
    pub(super) fn start<'a>(&'a self, walk: &Walk, input: &'a [i8], pixel: usize) -> Filtering<'a> {
        let TapsShape { rows, columns, .. } = self.shape;
        let footprint = Footprint { rows, columns, run: self.inputs };
        Filtering { taps: self, scan: walk.scan(input, (pixel, 0), footprint, self.inputs) }
    }
}

/// A [`Taps`] on its way through a band.
#[derive(Clone, Copy)]
pub(super) struct Filtering<'a> {
    taps: &'a Taps,
    scan: Scan<'a>,
}

impl Filtering<'_> {
    /// Computes the next `pixels`, which must be all that `output` holds.
    #[inline(always)]
    pub(super) fn next(
        &mut self,
        (pixels, output): (usize, &mut [i8]),
        stream: &[i32],
        scratch: &mut [i32],
        limits: Limits,
    ) -> Result<(), Fault> {
        let taps = self.taps;
        let fits = pixels.checked_mul(taps.outputs) == Some(output.len())
            && stream.len() >= taps.stream_words
            && scratch.len() >= taps.scratch_words;
        if !fits || pixels == 0 || taps.whole_groups == 0 {
            return Err(Fault::Buffer);
        }
        self.call(output, stream, scratch, limits).ok_or(Fault::Buffer)
    }

    #[cfg(helium)]
    #[allow(unsafe_code)]
    #[inline(always)]
    fn call(
        &mut self,
        output: &mut [i8],
        stream: &[i32],
        scratch: &mut [i32],
        limits: Limits,
    ) -> Option<()> {
        let Taps { inputs, whole_groups, stream_words, table_words, routine, .. } = *self.taps;
        let (output, table) = (output.as_mut_ptr_range(), scratch.as_mut_ptr());
        let work = Work {
            stream: stream.as_ptr(),
            whole_groups,
            stream_end: stream.as_ptr().wrapping_add(stream_words),
            output_end: output.end,
            table,
            padding: table.wrapping_add(table_words),
            inputs,
            limits,
        };
        // SAFETY: `next` has checked the slices, and the scan was made for this filter.
        unsafe { routine(&mut self.scan, output.start, &work) };
        Some(())
    }

    #[cfg(not(helium))]
    fn call(
        &mut self,
        output: &mut [i8],
        stream: &[i32],
        _: &mut [i32],
        limits: Limits,
    ) -> Option<()> {
        let Taps { shape, outputs, .. } = *self.taps;
        let TapsShape { rows, columns, form, .. } = shape;
        let (lanes, sharing) = (shape.lanes.outputs(), shape.lanes.sharing());
        for pixel in output.chunks_mut(outputs.max(1)) {
            for (group, first) in super::requantize::group_starts(outputs, lanes).enumerate() {
                let (biases, rest) =
                    stream.get(group * shape.group_words()..)?.split_at_checked(lanes)?;
                let (weights, scales) = rest.split_at_checked(shape.taps() * lanes / 4)?;
                let weights: &[i8] = bytemuck::try_cast_slice(weights).ok()?;
                for (lane, &bias) in biases.iter().enumerate() {
                    let (channel, mut sum) = (super::lane_channel(lanes, lane), bias);
                    for (row, column) in (0..rows).flat_map(|y| (0..columns).map(move |x| (y, x))) {
                        let value = self.scan.read(row, column, (first + channel) >> sharing)?;
                        let weight = *weights.get((row * columns + column) * lanes + channel)?;
                        sum = sum.wrapping_add(i32::from(value) * i32::from(weight));
                    }
                    *pixel.get_mut(first + channel)? = form.apply(sum, scales, lane, limits)?;
                }
            }
            self.scan.advance();
        }
        Some(())
    }
}

/// The shape that an instance's parameters stand for.
const fn shape<
    const ROWS: usize,
    const COLUMNS: usize,
    const LANES: u8,
    const OVERLAP: usize,
    const PAIRED: bool,
    const FORM: u8,
>() -> TapsShape {
    let (lanes, form) = (const { Lanes::ALL[LANES as usize] }, Form::from_parameter(FORM));
    TapsShape { rows: ROWS, columns: COLUMNS, lanes, overlap: OVERLAP, paired: PAIRED, form }
}

#[cfg(helium)]
#[allow(unsafe_code)]
#[unsafe(naked)]
unsafe extern "C" fn routine<
    const ROWS: usize,
    const COLUMNS: usize,
    const LANES: u8,
    const OVERLAP: usize,
    const PAIRED: bool,
    const FORM: u8,
>(
    scan: &mut Scan<'_>,
    output: *mut i8,
    work: &Work,
) {
    routine!(
        "taps_group.s" "taps.s",
        rows = const ROWS,
        columns = const COLUMNS,
        lanes = const Lanes::ALL[LANES as usize].outputs(),
        sharing = const Lanes::ALL[LANES as usize].sharing(),
        two_pixels = const (LANES == Lanes::TwoPixels as u8) as u8,
        tabled = const shape::<ROWS, COLUMNS, LANES, OVERLAP, PAIRED, FORM>().is_tabled() as u8,
        overlap = const OVERLAP,
        paired = const PAIRED as u8,
        form = const FORM,
    )
}
