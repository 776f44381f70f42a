use core::fmt;
use core::ops::Range;

use dunnock_core::{Affine, DType, Fault, Quantization, TensorInfo};

use super::format::{self, CORE_BYTES, MAGIC, MOST_PORTS, TYPES, field, port, word};
use super::{Firmware, Refusal};
use crate::{Integer, Units};

/// An image that is whole, and fits the firmware. Checking one runs nothing.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    bytes: &'a [u8],
    /// For the firmware's inputs and then its outputs, the index of each one's descriptor.
    order: [[u8; MOST_PORTS]; 2],
}

impl<'a> Image<'a> {
    /// Checks the image at the start of `slot`, which is the slot's flash itself.
    pub fn check(slot: &'a [u8], firmware: &Firmware<'_>) -> Result<Self, Refusal> {
        Self::check_for(slot, slot.as_ptr().addr(), firmware)
    }

    /// The same for a copy, such as a download, that is yet to be written to `address`.
    pub fn check_for(
        copy: &'a [u8],
        address: usize,
        firmware: &Firmware<'_>,
    ) -> Result<Self, Refusal> {
        let sides = [firmware.inputs.iter().copied(), firmware.outputs.iter().copied()];
        Self::check_with(copy, address, firmware, sides)
    }

    /// The same with the inputs and outputs apart, for a caller that has no slices of them.
    #[doc(hidden)]
    pub fn check_with<'t>(
        slot: &'a [u8],
        address: usize,
        firmware: &Firmware<'_>,
        [inputs, outputs]: [impl ExactSizeIterator<Item = TensorInfo<'t>>; 2],
    ) -> Result<Self, Refusal> {
        let image = Self { bytes: whole(slot)?, order: [[0; MOST_PORTS]; 2] };
        let core = image.bytes.get(field::CORE..field::CORE + CORE_BYTES).unwrap_or_default();
        let [arena, state, stack] = firmware.memory;
        let conditions = [
            (image.number(field::ADDRESS) == address, Refusal::Address),
            (core.split(|&byte| byte == 0).next() == Some(firmware.core.as_bytes()), Refusal::Core),
            (image.number(field::FLOAT_ABI) == firmware.float_abi as usize, Refusal::FloatAbi),
            (image.number(field::STRICT_ALIGN) == 1 || !firmware.strict_align, Refusal::Alignment),
            (image.arena_bytes() <= arena, Refusal::Arena),
            (image.state_bytes() <= state, Refusal::State),
            (image.stack_bytes() <= stack, Refusal::Stack),
        ];
        if let Some(&(_, refusal)) = conditions.iter().find(|(holds, _)| !holds) {
            return Err(refusal);
        }
        let [before, after] = image.counts();
        let inputs = image.find(inputs, 0..before).ok_or(Refusal::Inputs)?;
        let outputs =
            image.find(outputs, before..before.wrapping_add(after)).ok_or(Refusal::Outputs)?;
        Ok(Self { order: [inputs, outputs], ..image })
    }

    /// The number that `--model-version` gave it.
    pub fn version(&self) -> u32 {
        word(self.bytes, field::VERSION)
    }

    /// The arena that the model needs.
    pub fn arena_bytes(&self) -> usize {
        self.number(field::ARENA)
    }

    /// What it keeps between runs.
    pub fn state_bytes(&self) -> usize {
        self.number(field::STATE)
    }

    /// The most stack that a run takes.
    pub fn stack_bytes(&self) -> usize {
        self.number(field::STACK)
    }

    /// The conversions for the firmware's input `index`. Each model has its own.
    pub fn input_units<T: Integer>(&self, index: usize) -> Result<Units<T>, Fault> {
        self.input(index)?.units()
    }

    /// The same for an output.
    pub fn output_units<T: Integer>(&self, index: usize) -> Result<Units<T>, Fault> {
        self.output(index)?.units()
    }

    #[doc(hidden)]
    pub fn input(&self, index: usize) -> Result<Port<'a>, Fault> {
        self.chosen(&self.order[0], self.counts()[0], index)
    }

    #[doc(hidden)]
    pub fn output(&self, index: usize) -> Result<Port<'a>, Fault> {
        self.chosen(&self.order[1], self.counts()[1], index)
    }

    pub(super) fn counts(&self) -> [usize; 2] {
        [self.number(field::INPUTS), self.number(field::OUTPUTS)]
    }

    pub(super) fn is_in_place(&self) -> bool {
        self.number(field::ADDRESS) == self.bytes.as_ptr().addr()
    }

    /// The function whose offset is in the header's `field`. That is odd, as Thumb's addresses are.
    pub(super) fn entry(&self, field: usize) -> *const u8 {
        self.bytes.as_ptr().wrapping_add(self.number(field))
    }

    fn number(&self, field: usize) -> usize {
        word(self.bytes, field) as usize
    }

    fn chosen(&self, order: &[u8], count: usize, index: usize) -> Result<Port<'a>, Fault> {
        let found = order.get(index).filter(|_| index < count).ok_or(Fault::Index)?;
        Ok(self.port((*found).into()))
    }

    fn port(&self, index: usize) -> Port<'a> {
        Port { image: self.bytes, start: field::PORTS.wrapping_add(index.wrapping_mul(port::SIZE)) }
    }

    /// A descriptor `among` these for each that is `expected`. Converters reorder them, so several go by name.
    fn find<'t>(
        &self,
        expected: impl ExactSizeIterator<Item = TensorInfo<'t>>,
        among: Range<usize>,
    ) -> Option<[u8; MOST_PORTS]> {
        let (mut order, mut taken) = ([0; MOST_PORTS], 0u64);
        (expected.len() == among.len() && among.len() <= MOST_PORTS).then_some(())?;
        for (found, info) in order.iter_mut().zip(expected) {
            let index = among.clone().find(|&index| {
                let (port, is_free) = (self.port(index), taken.wrapping_shr(index as u32) & 1 == 0);
                is_free
                    && port.is(&info)
                    && (among.len() == 1 || port.name() == Some(info.name.as_bytes()))
            })?;
            (*found, taken) = (index as u8, taken | 1u64.wrapping_shl(index as u32));
        }
        Some(order)
    }
}

/// The image at the start of `slot`, if it is all there.
fn whole(slot: &[u8]) -> Result<&[u8], Refusal> {
    match word(slot, 0) {
        0 | u32::MAX => return Err(Refusal::Erased),
        first if first.to_le_bytes() != MAGIC => return Err(Refusal::Foreign),
        _ => {}
    }
    match word(slot, field::FORMAT) {
        format::VERSION => {}
        0 | u32::MAX => return Err(Refusal::Incomplete),
        _ => return Err(Refusal::Format),
    }
    let image = slot.get(..word(slot, field::LENGTH) as usize);
    let image = image.filter(|it| it.len() > field::PORTS && it.ends_with(&MAGIC));
    let image = image.ok_or(Refusal::Incomplete)?;
    (format::checksum(image) == word(image, field::CHECKSUM))
        .then_some(image)
        .ok_or(Refusal::Damaged)
}

/// The descriptor of an input or an output.
#[derive(Clone, Copy, Debug)]
pub struct Port<'a> {
    image: &'a [u8],
    start: usize,
}

impl Port<'_> {
    /// Where it starts in the arena.
    pub fn offset(&self) -> usize {
        self.word(port::OFFSET) as usize
    }

    /// Its map, if it is quantized.
    pub fn affine(&self) -> Option<Affine> {
        let (scale, zero_point) = (self.word(port::SCALE), self.word(port::ZERO_POINT));
        (scale != 0).then_some(Affine::new(f32::from_bits(scale), zero_point.cast_signed()))
    }

    /// Where it lies in the arena, if it has this type.
    pub(super) fn span(&self, dtype: DType) -> Result<Range<usize>, Fault> {
        let end = self.offset().wrapping_add(self.word(port::BYTES) as usize);
        self.has_type(dtype).then_some(self.offset()..end).ok_or(Fault::Type)
    }

    fn units<T: Integer>(&self) -> Result<Units<T>, Fault> {
        self.span(T::DTYPE).and(self.affine().map(Units::new).ok_or(Fault::Quantization))
    }

    fn word(&self, field: usize) -> u32 {
        word(self.image, self.start.wrapping_add(field))
    }

    fn has_type(&self, dtype: DType) -> bool {
        TYPES.get(self.word(port::TYPE) as usize) == Some(&dtype)
    }

    fn name(&self) -> Option<&[u8]> {
        self.image
            .get(self.word(port::NAME) as usize..)?
            .get(..self.word(port::NAME_BYTES) as usize)
    }

    fn is(&self, info: &TensorInfo<'_>) -> bool {
        let length = |axis: usize| {
            word(self.image, (self.word(port::SHAPE) as usize).wrapping_add(axis.wrapping_mul(4)))
                as usize
        };
        // Bits are compared, so that a core without an FPU links no floats.
        let bits = |Affine { scale, zero_point }| (scale.to_bits(), zero_point);
        let is_quantized_so = match info.quantization {
            Quantization::None => true,
            Quantization::PerTensor(affine) => self.affine().map(bits) == Some(bits(affine)),
            _ => false,
        };
        self.has_type(info.dtype)
            && is_quantized_so
            && self.word(port::RANK) as usize == info.shape.len()
            && info.shape.iter().enumerate().all(|(axis, &expected)| length(axis) == expected)
    }
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Image").field("version", &self.version()).finish_non_exhaustive()
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Image<'_> {
    fn format(&self, formatter: defmt::Formatter<'_>) {
        defmt::write!(formatter, "Image {{ version: {=u32}, .. }}", self.version());
    }
}
