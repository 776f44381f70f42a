//! Packs filters into the streams that the loops read, with the cheapest exact requantization.

use dunnock_kernels::tuned::helium::{Form, Limits, VECTOR, lane_channel};

use crate::select::Filters;

/// The constants of one channel, for a kernel that multiplies raw input bytes.
#[derive(Clone, Copy)]
struct Constants {
    bias: i32,
    fraction: i32,
    /// Positive to the left.
    shift: i32,
}

impl Constants {
    /// `None` if the loops' saturation could differ from the reference's wrapping.
    fn of(filters: &Filters, channel: usize) -> Option<Self> {
        let own = filters.channels[channel];
        let (fraction, shift) = (own.multiplier.bits(), own.multiplier.shift());
        if filters.row(channel).iter().all(|&weight| weight == 0) {
            // The output is constant, so a plain quarter can replace whatever scale it has.
            let value =
                i32::from(filters.requantize(channel, own.bias)) - filters.output.zero_point;
            return Some(Self { bias: 4 * value, fraction: 1 << 30, shift: -1 });
        }
        // Only a fraction of almost one can bring a value so near the limits that adding the zero
        // point wraps.
        let (least, greatest) = filters.sum_range(channel);
        let may_wrap = shift >= 0
            && fraction.unsigned_abs() > i32::MAX.unsigned_abs() - 256
            && (-least).max(greatest) > (1 << 30) >> shift.min(31);
        let bias = filters.folded_bias(channel);
        (shift.abs() < 32 && !may_wrap).then_some(Self { bias, fraction, shift })
    }
}

/// Writes the stream of one layer.
pub struct Packer<'a> {
    filters: &'a Filters,
    constants: Vec<Constants>,
    /// Whether groups go without their scales.
    uniform: bool,
    pub form: Form,
    pub limits: Limits,
    pub bytes: Vec<u8>,
}

impl<'a> Packer<'a> {
    /// An empty stream, or `None` if no form is exact.
    pub fn new(filters: &'a Filters) -> Option<Self> {
        let constants = (0..filters.channels.len()).map(|channel| Constants::of(filters, channel));
        let constants = constants.collect::<Option<Vec<_>>>()?;
        let limits = Limits {
            zero_point: filters.output.zero_point.try_into().ok()?,
            min: filters.output.min.try_into().ok()?,
            max: filters.output.max.try_into().ok()?,
        };
        let form = match (limits, constants.iter().map(|constants| constants.shift).max()?) {
            (Limits { zero_point: i8::MIN, min: i8::MIN, max: i8::MAX }, ..=0) => Form::Rectified,
            (Limits { min: i8::MIN, max: i8::MAX, .. }, ..0) => Form::Signed,
            _ => Form::General,
        };
        Some(Self { filters, constants, uniform: false, form, limits, bytes: Vec::new() })
    }

    /// The instructions that the form adds for every four lanes, beyond the rectified one.
    pub fn surcharge(&self) -> usize {
        match self.form {
            Form::Rectified => 0,
            Form::Signed => 1,
            Form::General => 6,
        }
    }

    /// If all channels have one scale, leaves it out of the stream and returns its vectors.
    pub fn share_scale(&mut self) -> Option<Vec<u8>> {
        let first = *self.constants.first()?;
        let scale = |constants: &Constants| (constants.fraction, constants.shift);
        self.uniform = self.constants.iter().all(|constants| scale(constants) == scale(&first));
        self.uniform.then(|| self.scale_vectors(&[first; 4]))
    }

    /// Appends `channels` for a `Gemv`. `order` lists a filter's weights as its input vector has them.
    pub fn push_rows(&mut self, channels: &[usize], width: usize, order: &[usize]) {
        let filters = self.filters;
        self.push_groups(channels, width, |group, bytes| {
            for chunk in order.chunks(VECTOR) {
                for row in in_lanes(group).map(|channel| filters.row(channel)) {
                    bytes.extend(chunk.iter().map(|&index| row[index] as u8));
                }
            }
        });
    }

    /// Appends `channels` for a `Dw`.
    pub fn push_taps(&mut self, channels: &[usize], lanes: usize) {
        let filters = self.filters;
        self.push_groups(channels, lanes, |group, bytes| {
            for tap in 0..filters.depth() {
                bytes.extend(group.iter().map(|&channel| filters.row(channel)[tap] as u8));
            }
        });
    }

    /// Appends the biases, weights and scales of each group of `width`. The last group overlaps
    /// the one before; if there is none, it repeats its last channel.
    fn push_groups(
        &mut self,
        channels: &[usize],
        width: usize,
        push_weights: impl Fn(&[usize], &mut Vec<u8>),
    ) {
        for start in (0..channels.len()).step_by(width) {
            let start = start.min(channels.len().saturating_sub(width));
            let channel = |index: usize| channels[index.min(channels.len() - 1)];
            let group: Vec<_> = (start..start + width).map(channel).collect();
            let lanes: Vec<_> = in_lanes(&group).map(|channel| self.constants[channel]).collect();
            self.bytes.extend(words(&lanes, |lane| lane.bias));
            push_weights(&group, &mut self.bytes);
            if !self.uniform {
                lanes.chunks(4).for_each(|quad| self.bytes.extend(self.scale_vectors(quad)));
            }
        }
    }

    fn scale_vectors(&self, quad: &[Constants]) -> Vec<u8> {
        let vectors: [fn(&Constants) -> i32; 3] =
            [|lane| lane.fraction, |lane| lane.shift.min(0), |lane| lane.shift.max(0)];
        vectors[..self.form.vectors()].iter().flat_map(|&word| words(quad, word)).collect()
    }
}

fn words(lanes: &[Constants], word: fn(&Constants) -> i32) -> impl Iterator<Item = u8> {
    lanes.iter().flat_map(move |lane| word(lane).to_le_bytes())
}

/// A group's channels in lane order.
fn in_lanes(group: &[usize]) -> impl Iterator<Item = usize> {
    (0..group.len()).map(|lane| group[lane_channel(group.len(), lane)])
}
