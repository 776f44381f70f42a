//! Fourier transforms. Inputs 1 to 4 are the tables of an [`Fft`], in the order of its fields.

use core::marker::PhantomData;
use core::ops::Range;

use dunnock_core::Fault;

use crate::base::{Layer, Operands, cut, part};
use crate::math::fft::{Engine, Fft, Mixed, Number};

fn tables<'a, T: Number>(operands: &Operands<'a>) -> Result<Fft<'a, T>, Fault> {
    let pairs = |index| operands.input::<T>(index).map(|values| values.as_chunks().0);
    Ok(Fft {
        places: operands.input(1)?,
        passes: operands.input(2)?,
        twiddles: pairs(3)?,
        split: pairs(4)?,
    })
}

/// The spectra of rows of real values, which are cut or padded. Integers are divided by the length. Units are rows.
#[derive(Clone, Copy, Debug)]
pub struct Rfft<T, E> {
    /// The values of an input row.
    pub row: usize,
    /// The type of the values, and the engine.
    pub types: PhantomData<(T, E)>,
}

impl<T: Number, E: Engine<T>> Rfft<T, E> {
    fn transform(fft: &Fft<'_, T>, row: &[T], spectrum: &mut [[T; 2]]) -> Option<()> {
        let (pairs, odd) = row.get(..fft.places.len().wrapping_mul(2)).unwrap_or(row).as_chunks();
        fft.load(pairs.iter().copied(), spectrum)?;
        odd.iter().try_for_each(|&value| fft.load_odd(pairs.len(), value, spectrum))?;
        fft.transform::<E>(spectrum)?;
        fft.split(spectrum, |bin| if T::DIVIDES { bin } else { bin.map(T::half) })
    }
}

impl<T: Number, E: Engine<T>> Layer for Rfft<T, E> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (fft, input) = (tables(operands)?, operands.input::<T>(0)?);
        let mut output = operands.output::<T>(0)?.as_chunks_mut().0;
        for row in 0..band.len() {
            let row = part(input, row.wrapping_mul(self.row), self.row)?;
            Self::transform(&fft, row, cut(&mut output, fft.bins())?).ok_or(Fault::Buffer)?;
        }
        Ok(())
    }
}

/// Rows of real values from their spectra, divided by the length. Units are rows.
#[derive(Clone, Copy, Debug)]
pub struct Irfft<T> {
    /// One over the length, for a type whose passes do not divide.
    pub factor: T,
}

impl<T: Number> Layer for Irfft<T> {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (fft, input) = (tables(operands)?, operands.input::<T>(0)?.as_chunks().0);
        let mut output = operands.output::<T>(0)?.as_chunks_mut().0;
        for row in 0..band.len() {
            let points = cut(&mut output, fft.places.len())?;
            fft.join(part(input, row.wrapping_mul(fft.bins()), fft.bins())?, points)
                .ok_or(Fault::Buffer)?;
            fft.transform::<Mixed<true>>(points).ok_or(Fault::Buffer)?;
            if !T::DIVIDES {
                points
                    .as_flattened_mut()
                    .iter_mut()
                    .for_each(|value| *value = value.scaled(self.factor));
            }
        }
        Ok(())
    }
}

/// Transforms the columns of complex matrices, which are cut or padded. Output 1 is scratch for a column.
/// Units are matrices.
#[derive(Clone, Copy, Debug)]
pub struct Columns {
    /// The rows of an input matrix.
    pub rows: usize,
    /// The columns.
    pub columns: usize,
}

impl Layer for Columns {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (fft, mut input) = (tables::<f32>(operands)?, operands.input::<[f32; 2]>(0)?);
        let (mut output, points) = (operands.output::<[f32; 2]>(0)?, operands.output(1)?);
        for _ in band {
            let matrix =
                input.split_off(..self.rows.wrapping_mul(self.columns)).ok_or(Fault::Buffer)?;
            let result = cut(&mut output, points.len().wrapping_mul(self.columns))?;
            for column in 0..self.columns {
                let at = |row: usize| row.wrapping_mul(self.columns).wrapping_add(column);
                let values =
                    (0..self.rows).map(|row| matrix.get(at(row)).copied().unwrap_or_default());
                fft.load(values, points)
                    .and_then(|()| fft.transform::<Mixed<false>>(points))
                    .ok_or(Fault::Buffer)?;
                for (row, &point) in points.iter().enumerate() {
                    *result.get_mut(at(row)).ok_or(Fault::Buffer)? = point;
                }
            }
        }
        Ok(())
    }
}
