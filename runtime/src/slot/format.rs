//! The layout of an image, as docs/slots.md describes it. What a version says here never changes.

use crc::{CRC_32_ISO_HDLC, Crc};
use dunnock_core::DType;

/// The first four bytes, and the last four. Those have no byte of erased flash, so that no part of
/// an image passes for all of it.
pub const MAGIC: [u8; 4] = *b"DNCK";
/// The version that is written.
pub const VERSION: u32 = 1;
/// The most inputs, and the most outputs.
pub const MOST_PORTS: usize = 16;
/// The room for the core's name, which is padded with zeros.
pub const CORE_BYTES: usize = 16;
/// Each type, at its code.
pub const TYPES: [DType; 12] = [
    DType::Bool,
    DType::Int8,
    DType::Int16,
    DType::Int32,
    DType::Int64,
    DType::Uint8,
    DType::Uint16,
    DType::Uint32,
    DType::Uint64,
    DType::Float16,
    DType::Bfloat16,
    DType::Float32,
];

/// The offsets of the header's little-endian words.
#[allow(missing_docs)]
pub mod field {
    pub const FORMAT: usize = 4;
    pub const LENGTH: usize = 8;
    pub const CHECKSUM: usize = 12;
    /// The checksum covers everything from here on.
    pub const ADDRESS: usize = 16;
    pub const VERSION: usize = 20;
    pub const CORE: usize = 24;
    pub const FLOAT_ABI: usize = 40;
    pub const STRICT_ALIGN: usize = 44;
    pub const ARENA: usize = 48;
    pub const STATE: usize = 52;
    pub const STACK: usize = 56;
    pub const RESET: usize = 60;
    pub const RUN: usize = 64;
    pub const INPUTS: usize = 68;
    pub const OUTPUTS: usize = 72;
    /// A descriptor for each input, and then for each output.
    pub const PORTS: usize = 76;
}

/// The offsets of a descriptor's words.
#[allow(missing_docs)]
pub mod port {
    pub const TYPE: usize = 0;
    pub const OFFSET: usize = 4;
    pub const BYTES: usize = 8;
    /// Zero without quantization.
    pub const SCALE: usize = 12;
    pub const ZERO_POINT: usize = 16;
    pub const SHAPE: usize = 20;
    pub const RANK: usize = 24;
    pub const NAME: usize = 28;
    pub const NAME_BYTES: usize = 32;
    pub const SIZE: usize = 36;
}

/// The CRC-32 of zlib and Ethernet, over an image's bytes from the address on.
pub fn checksum(image: &[u8]) -> u32 {
    static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);
    CRC.checksum(image.get(field::ADDRESS..).unwrap_or_default())
}

/// The word at `offset`, or that of erased flash past the end.
pub(super) fn word(bytes: &[u8], offset: usize) -> u32 {
    bytes.get(offset..).and_then(<[u8]>::first_chunk).map_or(u32::MAX, |&it| u32::from_le_bytes(it))
}
