//! The product of two int8 activations, around any instruction set's dot products.

use core::ops::Range;

use bytemuck::cast_slice_mut;
use dunnock_core::Fault;

use crate::base::{Layer, Operands, cut, part, part_mut};
use crate::general::elementwise::Integer;

/// A loop over operands that nothing has packed.
pub trait RowDots: Sync {
    /// Multiplies `values` by as many adjacent `rows` of their length as there are `sums`: a multiple
    /// of four.
    fn dots(values: &[i8], rows: &[i8], sums: &mut [i32]) -> Result<(), Fault>;

    /// Rescales each of the `sums`, less its column's term and the row's `own`.
    fn rescale(&self, sums: [&[i32]; 2], own: i32, output: &mut [i8]) -> Result<(), Fault>;
}

/// What [`RowDots::dots`] computes, for any number of rows.
pub(super) fn dots(values: &[i8], rows: &[i8], sums: &mut [i32]) -> Result<(), Fault> {
    for (index, sum) in sums.iter_mut().enumerate() {
        let products =
            values.iter().zip(part(rows, index.wrapping_mul(values.len()), values.len())?);
        *sum = products.fold(0i32, |sum, (&a, &b)| sum.wrapping_add(i32::from(a) * i32::from(b)));
    }
    Ok(())
}

/// The number of groups of four rows in `sums`, if the operands suit [`RowDots::dots`].
#[inline(always)]
pub(super) fn groups(values: &[i8], rows: &[i8], sums: &[i32]) -> Result<usize, Fault> {
    if values.is_empty() || sums.is_empty() || !sums.len().is_multiple_of(4) {
        return Err(Fault::Shape);
    }
    part(rows, 0, values.len().saturating_mul(sums.len())).map(|_| sums.len() / 4)
}

/// Rows of values times a stack of matrices `[output][input]`, each with four outputs or more. Units
/// are rows, and a band is given the matrices that its rows use.
///
/// The scratch holds two words for each output, and then a byte for each input.
#[derive(Clone, Copy, Debug)]
pub struct MatMul<D> {
    /// The values in a row.
    pub depth: usize,
    /// The outputs of a row.
    pub outputs: usize,
    /// How many consecutive rows use one matrix.
    pub rows_per_matrix: usize,
    /// Those of the values and of the matrices.
    pub zero_points: [i32; 2],
    /// The loops.
    pub dots: D,
}

impl<D: RowDots> Layer for MatMul<D> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (mut input, mut matrices) = (operands.input::<i8>(0)?, operands.input::<i8>(1)?);
        let (mut output, mut scratch) = (operands.output::<i8>(0)?, operands.output::<i32>(1)?);
        let (sums, terms) = (cut(&mut scratch, self.outputs)?, cut(&mut scratch, self.outputs)?);
        let zero_points = part_mut(cast_slice_mut(scratch), 0, self.depth)?;
        let [input_zero, matrix_zero] = self.zero_points;
        zero_points.fill(input_zero as i8);

        let earlier = band.start.checked_rem(self.rows_per_matrix).ok_or(Fault::Shape)?;
        let mut rows = self.rows_per_matrix.wrapping_sub(earlier);
        while !output.is_empty() {
            let matrix =
                matrices.split_off(..self.depth.wrapping_mul(self.outputs)).ok_or(Fault::Buffer)?;
            self.multiply(zero_points, matrix, terms)?;
            while rows > 0 && !output.is_empty() {
                let values = input.split_off(..self.depth).ok_or(Fault::Buffer)?;
                self.multiply(values, matrix, sums)?;
                let centred = values.iter().map(|value| value.centre(input_zero));
                let own = centred.fold(0, i32::wrapping_add).wrapping_mul(matrix_zero);
                self.dots.rescale([sums, terms], own, cut(&mut output, self.outputs)?)?;
                rows -= 1;
            }
            rows = self.rows_per_matrix;
        }
        Ok(())
    }
}

impl<D: RowDots> MatMul<D> {
    /// Any rows that are left over take one more group, stepped back to end with them.
    #[inline(never)]
    fn multiply(&self, values: &[i8], matrix: &[i8], sums: &mut [i32]) -> Result<(), Fault> {
        let (whole, last) = (sums.len() & !3, sums.len().wrapping_sub(4));
        D::dots(values, matrix, part_mut(sums, 0, whole)?)?;
        if whole == sums.len() {
            return Ok(());
        }
        let rows = part(matrix, last.wrapping_mul(self.depth), self.depth << 2)?;
        D::dots(values, rows, part_mut(sums, last, 4)?)
    }
}
