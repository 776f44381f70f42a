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
        let Self { rows: rows @ 1.., columns: columns @ 1.. } = *self else {
            return Err(Fault::Shape);
        };
        let mut column = band.start % columns;
        while !output.is_empty() {
            let (source, first) = (from(input, column)?, cut(&mut output, rows)?);
            if columns.wrapping_sub(column) >= 4 && output.len() / 3 >= rows {
                let lines = [
                    first,
                    cut(&mut output, rows)?,
                    cut(&mut output, rows)?,
                    cut(&mut output, rows)?,
                ];
                four_columns(source, columns, lines).ok_or(Fault::Buffer)?;
                column = column.wrapping_add(4);
            } else {
                first
                    .iter_mut()
                    .zip(source.iter().step_by(columns))
                    .for_each(|(slot, &byte)| *slot = byte);
                column = column.wrapping_add(1);
            }
            if column == columns {
                (input, column) = (from(input, rows.wrapping_mul(columns))?, 0);
            }
        }
        Ok(())
    }
}

#[inline(never)]
fn four_columns(
    source: &[u8],
    pitch: usize,
    [first, second, third, fourth]: [&mut [u8]; 4],
) -> Option<()> {
    let (quads, mut at) = (source.len().checked_sub(3)?, 0);
    for (((a, b), c), d) in first.iter_mut().zip(second).zip(third).zip(fourth) {
        let row = source.get(at..).filter(|_| at < quads)?;
        (*a, *b, *c, *d) = (*row.first()?, *row.get(1)?, *row.get(2)?, *row.get(3)?);
        at = at.wrapping_add(pitch);
    }
    Some(())
}
