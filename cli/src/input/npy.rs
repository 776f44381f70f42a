//! NumPy's `.npy` files.

use anyhow::{Context, Result, bail, ensure};
use npyz::{Endianness, NpyHeader, Order, TypeChar, WriterBuilder};

use super::array::{Array, Encoding};

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// What a file says about its array.
pub struct Header {
    pub encoding: Encoding,
    pub shape: Vec<usize>,
    pub order: Order,
    is_big_endian: bool,
}

impl Header {
    /// Checks that the data has so many `bytes`.
    pub fn expect_bytes(&self, bytes: u64) -> Result<()> {
        let size = self
            .shape
            .iter()
            .fold(self.encoding.width() as u64, |size, &length| size.saturating_mul(length as u64));
        ensure!(
            size == bytes,
            "its shape {:?} needs {size} bytes of data, but it has {bytes}; save it again",
            self.shape
        );
        Ok(())
    }

    pub fn make_little_endian(&self, bytes: &mut [u8]) {
        if self.is_big_endian {
            bytes.chunks_exact_mut(self.encoding.width()).for_each(<[u8]>::reverse);
        }
    }
}

/// Reads either byte order and either axis order.
pub fn parse(mut file: &[u8]) -> Result<Array> {
    let header = header(&mut file)?;
    header.expect_bytes(file.len() as u64)?;
    let mut bytes = match header.order {
        Order::C => file.to_vec(),
        Order::Fortran => row_major(file, &header.shape, header.encoding.width()),
    };
    header.make_little_endian(&mut bytes);
    Ok(Array { encoding: header.encoding, shape: header.shape, bytes })
}

/// Reads up to the data.
pub fn header(file: impl std::io::Read) -> Result<Header> {
    let header = NpyHeader::from_reader(file).context("its .npy header is damaged")?;
    let unsupported = || {
        let found = header.dtype().descr();
        format!("it holds {found} values; save an array of plain integers or floats")
    };
    let npyz::DType::Plain(element) = header.dtype() else { bail!(unsupported()) };
    let encoding = match (element.type_char(), element.size_field() as usize) {
        (TypeChar::Bool, 1) => Encoding::Bool,
        (TypeChar::Int, width @ (1 | 2 | 4 | 8)) => Encoding::Signed(width),
        (TypeChar::Uint, width @ (1 | 2 | 4 | 8)) => Encoding::Unsigned(width),
        (TypeChar::Float, width @ (2 | 4 | 8)) => Encoding::Float(width),
        _ => bail!(unsupported()),
    };
    let shape = header.shape().iter().map(|&length| length as usize).collect();
    Ok(Header {
        encoding,
        shape,
        order: header.order(),
        is_big_endian: element.endianness() == Endianness::Big,
    })
}

fn row_major(column_major: &[u8], shape: &[usize], width: usize) -> Vec<u8> {
    let element = |mut index: usize| {
        let source = shape.iter().rev().fold(0, |source, &length| {
            let coordinate = index % length;
            index /= length;
            source * length + coordinate
        });
        &column_major[source * width..][..width]
    };
    (0..column_major.len() / width).flat_map(element).copied().collect()
}

/// The file for `array`. NumPy has no bfloat16, so that widens to float32.
pub fn format(array: &Array) -> Result<Vec<u8>> {
    let numbers = || array.encoding.decode(&array.bytes);
    let integers = || numbers().map(|number| number.whole().unwrap_or(0));
    let shape = &array.shape;
    match array.encoding {
        Encoding::Bool => write("|b1", shape, integers().map(|value| value != 0)),
        Encoding::Signed(1) => write("|i1", shape, integers().map(|value| value as i8)),
        Encoding::Signed(2) => write("<i2", shape, integers().map(|value| value as i16)),
        Encoding::Signed(4) => write("<i4", shape, integers().map(|value| value as i32)),
        Encoding::Signed(_) => write("<i8", shape, integers().map(|value| value as i64)),
        Encoding::Unsigned(1) => write("|u1", shape, integers().map(|value| value as u8)),
        Encoding::Unsigned(2) => write("<u2", shape, integers().map(|value| value as u16)),
        Encoding::Unsigned(4) => write("<u4", shape, integers().map(|value| value as u32)),
        Encoding::Unsigned(_) => write("<u8", shape, integers().map(|value| value as u64)),
        // Floats go by their bytes, so that every NaN keeps its bits.
        Encoding::Float(2) => {
            let halves = array.bytes.as_chunks().0.iter();
            write("<f2", shape, halves.map(|&bytes| dunnock_core::f16::from_le_bytes(bytes)))
        }
        Encoding::Float(_) => {
            let singles = array.bytes.as_chunks().0.iter();
            write("<f4", shape, singles.map(|&bytes| f32::from_le_bytes(bytes)))
        }
        Encoding::Bfloat => write("<f4", shape, numbers().map(|number| number.real() as f32)),
    }
}

fn write<T: npyz::Serialize>(
    element: &str,
    shape: &[usize],
    values: impl Iterator<Item = T>,
) -> Result<Vec<u8>> {
    let shape: Vec<u64> = shape.iter().map(|&length| length as u64).collect();
    let mut file = Vec::new();
    let options = npyz::WriteOptions::new().dtype(npyz::DType::Plain(element.parse()?));
    let mut writer = options.shape(&shape).writer(&mut file).begin_nd()?;
    writer.extend(values)?;
    writer.finish()?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(header: &str, data: &[u8]) -> Vec<u8> {
        [MAGIC, &[1, 0, header.len() as u8, 0], header.as_bytes(), data].concat()
    }

    #[test]
    fn big_endian_column_major_data_is_put_in_order() {
        let header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}";
        let array = parse(&file(header, &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6])).unwrap();
        assert_eq!(array.bytes, [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]);
    }

    #[test]
    fn a_shape_beyond_the_data_is_refused() {
        for shape in ["(3,)", "(4000000000, 4000000000)"] {
            let header = format!("{{'descr': '|i1', 'fortran_order': False, 'shape': {shape}}}");
            assert!(parse(&file(&header, &[1, 2])).is_err());
        }
    }

    #[test]
    fn what_is_written_reads_back() {
        for encoding in
            [Encoding::Signed(8), Encoding::Unsigned(2), Encoding::Unsigned(8), Encoding::Float(4)]
        {
            let bytes = vec![1, 0, 0x80, 0xFF, 5, 6, 7, 0x88];
            let array = Array { encoding, shape: vec![1, 8 / encoding.width()], bytes };
            let read = parse(&format(&array).unwrap()).unwrap();
            assert_eq!(
                (read.encoding, read.shape, read.bytes),
                (encoding, array.shape, array.bytes)
            );
        }
    }
}
