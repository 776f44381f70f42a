//! Reads numbers from a FlexBuffers map, which is how custom operators usually store options.

use super::flatbuffer::{OutOfBounds, Read, slice};
use crate::base::Problem;

const NULL: u8 = 0;
const INT: u8 = 1;
const UINT: u8 = 2;
const FLOAT: u8 = 3;
const INDIRECT_INT: u8 = 6;
const INDIRECT_FLOAT: u8 = 8;
const MAP: u8 = 9;
const BOOL: u8 = 26;

/// A map from names to numbers.
pub struct NumberMap<'a> {
    keys: Cell<'a>,
    values: Cell<'a>,
    /// For each value, its kind times four, plus the log of the width of what it points to.
    types: &'a [u8],
}

/// A number or an offset, in a row of them that are equally wide.
#[derive(Clone, Copy)]
struct Cell<'a> {
    bytes: &'a [u8],
    position: usize,
    width: usize,
}

impl Cell<'_> {
    fn unsigned(self) -> Read<u64> {
        if !matches!(self.width, 1 | 2 | 4 | 8) {
            return Err(OutOfBounds);
        }
        let bytes = slice(self.bytes, self.position, self.width)?;
        Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn size(self) -> Read<usize> {
        usize::try_from(self.unsigned()?).map_err(|_| OutOfBounds)
    }

    fn neighbour(self, cells: isize) -> Read<Self> {
        let position = self.position.checked_add_signed(cells * self.width as isize);
        Ok(Self { position: position.ok_or(OutOfBounds)?, ..self })
    }

    /// Offsets point backwards.
    fn follow(self, width: usize) -> Read<Self> {
        let position = self.position.checked_sub(self.size()?).ok_or(OutOfBounds)?;
        Ok(Self { position, width, ..self })
    }
}

impl<'a> NumberMap<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Problem> {
        Self::root(bytes).map_err(|_| Problem::malformed("its options are no FlexBuffers map"))
    }

    fn root(bytes: &'a [u8]) -> Read<Self> {
        let (before, &[packed, width]) = bytes.split_last_chunk().ok_or(OutOfBounds)?;
        if packed >> 2 != MAP {
            return Err(OutOfBounds);
        }
        let root = Cell { bytes, position: before.len(), width: width.into() }.neighbour(-1)?;
        let values = root.follow(1 << (packed & 3))?;
        let keys = values.neighbour(-3)?.follow(values.neighbour(-2)?.size()?.min(16))?;
        let count = values.neighbour(-1)?.size()?.min(bytes.len());
        let types = slice(bytes, values.neighbour(count as isize)?.position, count)?;
        Ok(Self { keys, values, types })
    }

    /// The number called `name`, if there is one.
    pub fn get(&self, name: &str) -> Result<Option<f64>, Problem> {
        let key = [name.as_bytes(), &[0]].concat();
        for (index, &packed) in (0..).zip(self.types) {
            let text = self.keys.neighbour(index)?.follow(1)?;
            if slice(text.bytes, text.position, key.len()) != Ok(&key) {
                continue;
            }
            let (mut kind, mut cell) = (packed >> 2, self.values.neighbour(index)?);
            if (INDIRECT_INT..=INDIRECT_FLOAT).contains(&kind) {
                (kind, cell) = (kind - INDIRECT_INT + INT, cell.follow(1 << (packed & 3))?);
            }
            let (bits, unused) = (cell.unsigned()?, 64 - 8 * cell.width);
            return match (kind, cell.width) {
                (NULL, _) => Ok(None),
                (INT, _) => Ok(Some(((bits << unused) as i64 >> unused) as f64)),
                (UINT | BOOL, _) => Ok(Some(bits as f64)),
                (FLOAT, 4) => Ok(Some(f32::from_bits(bits as u32).into())),
                (FLOAT, 8) => Ok(Some(f64::from_bits(bits))),
                _ => Err(Problem::malformed(format!("its option {name} is no number"))),
            };
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `{"a": -3, "bc": true}`
    const BYTES: [u8; 18] = [b'a', 0, b'b', b'c', 0, 2, 6, 5, 2, 1, 2, 0xFD, 1, 4, 104, 4, 36, 1];

    #[test]
    fn numbers_are_found_by_their_whole_names() {
        let map = NumberMap::read(&BYTES).unwrap();
        let found = ["a", "bc", "b", ""].map(|name| map.get(name).unwrap());
        assert_eq!(found, [Some(-3.0), Some(1.0), None, None]);
    }

    #[test]
    fn no_changed_byte_causes_a_panic() {
        let mut refused = 0;
        for (index, value) in (0..BYTES.len()).flat_map(|at| (0..=255).map(move |to| (at, to))) {
            let mut bytes = BYTES;
            bytes[index] = value;
            refused += usize::from(NumberMap::read(&bytes).and_then(|map| map.get("bc")).is_err());
        }
        assert!(refused > 1000);
    }
}
