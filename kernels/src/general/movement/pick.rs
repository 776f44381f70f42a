use core::ops::Range;

use dunnock_core::Fault;

use super::strided::copy_run;
use crate::base::{Copying, Operands, part};
use crate::schedule::Access;

/// Makes an image whose pixels lie in the input at a row's offset plus a column's: a nearest
/// resize or a mirrored border.
///
/// Inputs are `[values, row offsets, column offsets]`, in bytes. Units are output rows.
#[derive(Clone, Copy, Debug)]
pub struct Pick {
    /// The part of the input that a band is given.
    pub source: Access,
    /// The bytes in a pixel.
    pub run: usize,
}

impl Copying for Pick {
    fn run_with<const ALIGNED: bool>(
        &self,
        band: Range<usize>,
        operands: &mut Operands<'_>,
    ) -> Result<(), Fault> {
        let (input, columns) = (operands.input(0)?, operands.input::<u32>(2)?);
        let rows = part(operands.input::<u32>(1)?, band.start, band.len())?;
        let output = operands.output(0)?;
        let origin = self.source.span(&band).start;
        let mut target = 0;
        for &row in rows {
            let row = (row as usize).wrapping_sub(origin);
            for &column in columns {
                copy_run::<ALIGNED>(
                    input,
                    row.wrapping_add(column as usize),
                    output,
                    target,
                    self.run,
                )?;
                target = target.wrapping_add(self.run);
            }
        }
        Ok(())
    }
}
