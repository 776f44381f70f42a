//! A checked reader for FlatBuffers. Nothing is trusted and nothing is assumed to be aligned.

use bytemuck::Pod;

use crate::base::Problem;
use crate::import::tflite::schema::Field;

/// An offset or a length points outside the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfBounds;

impl From<OutOfBounds> for Problem {
    fn from(_: OutOfBounds) -> Self {
        Self::new(
            "the file refers to data beyond its end",
            "It is cut short or damaged; copy or convert the model again.",
        )
    }
}

pub type Read<T> = Result<T, OutOfBounds>;

/// `bytes[start..start + length]`
pub fn slice(bytes: &[u8], start: usize, length: usize) -> Read<&[u8]> {
    bytes.get(start..).and_then(|rest| rest.get(..length)).ok_or(OutOfBounds)
}

fn scalar<T: Pod>(file: &[u8], position: usize) -> Read<T> {
    slice(file, position, size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

fn follow(file: &[u8], position: usize) -> Read<usize> {
    position.checked_add(scalar::<u32>(file, position)? as usize).ok_or(OutOfBounds)
}

/// A table. The default one has no fields.
#[derive(Clone, Copy, Default)]
pub struct Table<'a> {
    file: &'a [u8],
    position: usize,
    field_offsets: &'a [u8],
}

impl<'a> Table<'a> {
    pub fn root(file: &'a [u8]) -> Read<Self> {
        Self::behind(file, 0)
    }

    fn behind(file: &'a [u8], pointer: usize) -> Read<Self> {
        let position = follow(file, pointer)?;
        let back = scalar::<i32>(file, position)? as isize;
        let vtable = position.checked_sub_signed(back).ok_or(OutOfBounds)?;
        let vtable = slice(file, vtable, scalar::<u16>(file, vtable)?.into())?;
        Ok(Self { file, position, field_offsets: vtable.get(4..).ok_or(OutOfBounds)? })
    }

    fn field(&self, id: Field) -> Option<usize> {
        let offset = scalar::<u16>(self.field_offsets, 2 * usize::from(id.0))
            .ok()
            .filter(|&offset| offset != 0)?;
        Some(self.position + usize::from(offset))
    }

    /// The id of the first field that is there, past the first `known`.
    pub fn field_after(&self, known: usize) -> Option<usize> {
        (known..self.field_offsets.len() / 2).find(|&id| self.field(Field(id as u16)).is_some())
    }

    /// A number, or `default` if the field is absent.
    pub fn get_or<T: Pod>(&self, id: Field, default: T) -> Read<T> {
        self.field(id).map_or(Ok(default), |position| scalar(self.file, position))
    }

    /// A number, or zero if the field is absent. An enum is an `i8` unless the schema says more.
    pub fn get<T: Pod>(&self, id: Field) -> Read<T> {
        self.get_or(id, T::zeroed())
    }

    /// A boolean, or false if the field is absent.
    pub fn flag(&self, id: Field) -> Read<bool> {
        Ok(self.get::<u8>(id)? != 0)
    }

    pub fn table(&self, id: Field) -> Read<Option<Self>> {
        self.field(id).map(|pointer| Self::behind(self.file, pointer)).transpose()
    }

    /// Where a vector's elements start, and their bytes. An absent vector is empty.
    fn vector(&self, id: Field, element_bytes: usize) -> Read<(usize, &'a [u8])> {
        let Some(pointer) = self.field(id) else { return Ok((0, &[])) };
        let header = follow(self.file, pointer)?;
        let length = scalar::<u32>(self.file, header)? as usize;
        Ok((header + 4, slice(self.file, header + 4, length.saturating_mul(element_bytes))?))
    }

    /// A vector of bytes, or a string.
    pub fn bytes(&self, id: Field) -> Read<&'a [u8]> {
        Ok(self.vector(id, 1)?.1)
    }

    /// A name. Converters join the names of fused layers, so one of absurd length is cut.
    pub fn text(&self, id: Field) -> Read<String> {
        let bytes = self.bytes(id)?;
        Ok(String::from_utf8_lossy(bytes.get(..512).unwrap_or(bytes)).into_owned())
    }

    /// A vector of numbers.
    pub fn numbers<T: Pod>(
        &self,
        id: Field,
    ) -> Read<impl ExactSizeIterator<Item = T> + use<'a, T>> {
        let (_, bytes) = self.vector(id, size_of::<T>())?;
        Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned))
    }

    pub fn tables(&self, id: Field) -> Read<Tables<'a>> {
        let (start, pointers) = self.vector(id, 4)?;
        Ok(Tables { file: self.file, start, count: pointers.len() / 4 })
    }
}

/// A vector of tables.
#[derive(Clone, Copy)]
pub struct Tables<'a> {
    file: &'a [u8],
    start: usize,
    count: usize,
}

impl<'a> Tables<'a> {
    pub fn count(&self) -> usize {
        self.count
    }

    /// Table `index`, which is one of the file's `what`.
    pub fn at(&self, index: impl Into<i64>, what: &str) -> Result<Table<'a>, Problem> {
        let (index, count) = (index.into(), self.count);
        match usize::try_from(index) {
            Ok(index) if index < count => Ok(Table::behind(self.file, self.start + 4 * index)?),
            _ => {
                Err(Problem::malformed(format!("there is no {what} {index}, as there are {count}")))
            }
        }
    }

    pub fn iter(self) -> impl Iterator<Item = Read<Table<'a>>> {
        (0..self.count).map(move |index| Table::behind(self.file, self.start + 4 * index))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A root table with field 0 absent, field 1 the number 7 and field 2 the vector `[5, 6]`.
    const FILE: [u8; 36] = [
        16, 0, 0, 0, 10, 0, 12, 0, 0, 0, 4, 0, 8, 0, 0, 0, 12, 0, 0, 0, 7, 0, 0, 0, 4, 0, 0, 0, 2,
        0, 0, 0, 5, 0, 6, 0,
    ];

    fn read(file: &[u8]) -> Read<([i32; 3], Vec<i16>)> {
        let table = Table::root(file)?;
        let [absent, number, vector, unknown] = [0, 1, 2, 9].map(Field);
        let numbers = [table.get_or(absent, -1)?, table.get(number)?, table.get(unknown)?];
        Ok((numbers, table.numbers(vector)?.collect()))
    }

    #[test]
    fn absent_fields_take_their_defaults() {
        assert_eq!(read(&FILE), Ok(([-1, 7, 0], vec![5, 6])));
    }

    #[test]
    fn every_truncation_is_out_of_bounds() {
        for length in 0..FILE.len() {
            assert_eq!(read(&FILE[..length]), Err(OutOfBounds), "{length} bytes");
        }
    }
}
