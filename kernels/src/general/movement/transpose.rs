use core::ops::Range;

use dunnock_core::Fault;

use crate::base::{Layer, Operands, cut, from};

/// Transposes matrices of bytes, four columns at a time. Units are columns of the input.
///
/// A band's input starts at its first matrix.
#[derive(Clone, Copy, Debug)]
pub struct Transpose {
    /// The rows of an input matrix.
    pub rows: usize,
    /// Its columns.
    pub columns: usize,
}

impl Layer for Transpose {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (mut input, mut output) = (operands.input::<u8>(0)?, operands.output::<u8>(0)?);
        let Self { rows: rows @ 1.., columns: columns @ 1.. } = *self else { return Err(Fault::Shape) };
        let mut column = band.start % columns;
        while !output.is_empty() {
            let mut source = from(input, column)?;
            let mut next_row = || {
                let row = source;
                source = source.get(columns..).unwrap_or_default();
                row
            };
            let (width, first) = (columns.wrapping_sub(column), cut(&mut output, rows)?);
            if width >= 4 && output.len() / 3 >= rows {
                let (second, third, fourth) = (cut(&mut output, rows)?, cut(&mut output, rows)?, cut(&mut output, rows)?);
                for (((a, b), c), d) in first.iter_mut().zip(second).zip(third).zip(fourth) {
                    let row = next_row().first_chunk::<4>().ok_or(Fault::Buffer)?;
                    (*a, *b, *c, *d) = (row[0], row[1], row[2], row[3]);
                }
                column = column.wrapping_add(4);
            } else {
                for slot in first {
                    *slot = *next_row().first().ok_or(Fault::Buffer)?;
                }
                column = column.wrapping_add(1);
            }
            if column == columns {
                (input, column) = (from(input, rows.wrapping_mul(columns))?, 0);
            }
        }
        Ok(())
    }
}
