use core::ops::Range;

use dunnock_core::Fault;

use super::loops::{self, zip_f32::Job};
use crate::base::{Layer, Operands};
use crate::tuned::Routine;

/// Arithmetic on the elements of two inputs. It can run in place.
#[derive(Clone, Copy, Debug)]
pub struct Zip {
    /// The loop.
    pub zip: Routine<loops::Zip>,
    /// The length of a row, if the units are rows. Otherwise they are the elements of one row.
    pub row: Option<usize>,
}

impl Layer for Zip {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let inputs = [operands.input_unless_in_place(0)?, operands.input_unless_in_place(1)?];
        let (rows, length) = self.row.map_or((1, band.len()), |length| (band.len(), length));
        self.zip.run(Job { inputs, output: operands.output(0)?, rows, length })
    }
}
