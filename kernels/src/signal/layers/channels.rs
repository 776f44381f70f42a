//! The steps of the microfrontend around its transform. Each has one unit, unless it says otherwise.

use core::ops::Range;

use dunnock_core::Fault;

use crate::base::{Layer, Operands, part, part_mut};
use crate::math::nearest_root;
use crate::signal::filters::weighted_sum;
use crate::signal::noise::logarithm;
use crate::signal::{Filters, GainControl, NoiseReduction};
use crate::tuned::dsp::loops::powers_s16::power;

/// Multiplies each row of int16 by the weights in input 1. Units are rows.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// The fraction bits of a weight.
    pub shift: u32,
}

impl Layer for Window {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, weights) = (operands.input::<i16>(0)?, operands.input::<i16>(1)?);
        let output = operands.output::<i16>(0)?;
        for start in (0..band.len()).map(|row| row.wrapping_mul(weights.len())) {
            let values = part(input, start, weights.len())?.iter().zip(weights);
            for (slot, (&value, &weight)) in
                part_mut(output, start, weights.len())?.iter_mut().zip(values)
            {
                *slot = (i32::from(value) * i32::from(weight))
                    .wrapping_shr(self.shift)
                    .clamp(-32768, 32767) as i16;
            }
        }
        Ok(())
    }
}

/// Shifts int16 left as far as the largest allows. Output 1 is the shift.
#[derive(Clone, Copy, Debug)]
pub struct AutoScale {}

impl Layer for AutoScale {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let input = operands.input::<i16>(0)?;
        // A value of -32768 starts the search again.
        let largest = input.iter().fold(0, |largest: i16, &value| match value {
            _ if value > largest => value,
            _ if -i32::from(value) > i32::from(largest) => value.wrapping_neg(),
            _ => largest,
        });
        let shift = if largest > 0 { largest.leading_zeros() - 1 } else { 0 };
        let output = operands.output::<i16>(0)?;
        output.iter_mut().zip(input).for_each(|(slot, value)| *slot = value.wrapping_shl(shift));
        operands.output::<u32>(1)?.fill(shift);
        Ok(())
    }
}

/// The powers of some bins of int16, and zeros for the others.
#[derive(Clone, Copy, Debug)]
pub struct Energy {
    /// The first bin.
    pub start: usize,
    /// The one after the last.
    pub end: usize,
}

impl Layer for Energy {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let bins = operands.input::<[i16; 2]>(0)?;
        for (at, (slot, &bin)) in operands.output::<u32>(0)?.iter_mut().zip(bins).enumerate() {
            *slot =
                if (self.start..self.end).contains(&at) { bytemuck::cast(power(bin)) } else { 0 };
        }
        Ok(())
    }
}

/// Sums powers into `u64`. Inputs 1 and 2 are the tables of [`Filters`].
#[derive(Clone, Copy, Debug)]
pub struct FilterBank {}

impl Layer for FilterBank {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let filters = Filters { channels: operands.input(1)?, weights: operands.input(2)? };
        let each =
            |powers: &[u32], weights: &[u16], sum: &mut u64| *sum = weighted_sum(powers, weights);
        filters.run(operands.input(0)?, operands.output(0)?, each)
    }
}

/// The roots of `u64`, shifted right by input 1.
#[derive(Clone, Copy, Debug)]
pub struct SquareRoot {}

impl Layer for SquareRoot {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let &[shift @ 0..32] = operands.input::<u32>(1)? else { return Err(Fault::Domain) };
        let pairs = operands.output::<u32>(0)?.iter_mut().zip(operands.input(0)?);
        pairs.for_each(|(root, &value)| *root = nearest_root(value) >> shift);
        Ok(())
    }
}

/// Takes the noise off. Output 1 is its estimate, and output 2 the state that keeps that.
#[derive(Clone, Copy, Debug)]
pub struct Subtraction {
    /// The arithmetic.
    pub noise: NoiseReduction,
}

impl Layer for Subtraction {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let outputs = operands.output::<u32>(0)?.iter_mut().zip(operands.output::<u32>(1)?);
        let inputs = operands.output::<u32>(2)?.iter_mut().zip(operands.input(0)?);
        for (channel, ((slot, estimate), (noise, &value))) in outputs.zip(inputs).enumerate() {
            *slot = self.noise.apply(channel, value, noise);
            *estimate = *noise;
        }
        Ok(())
    }
}

/// [`GainControl`], with the noise in input 1 and the table in input 2.
#[derive(Clone, Copy, Debug)]
pub struct Pcan {
    /// From a value times its gain to a ratio in Q12.
    pub shift: u32,
}

impl Layer for Pcan {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let pcan = GainControl { table: operands.input(2)?, shift: self.shift };
        let inputs = operands.input(0)?.iter().zip(operands.input(1)?);
        for (slot, (&value, &noise)) in operands.output::<u32>(0)?.iter_mut().zip(inputs) {
            *slot = pcan.apply(value, noise).ok_or(Fault::Buffer)?;
        }
        Ok(())
    }
}

/// Logarithms of `u32`, as int16. Input 1 is their table.
#[derive(Clone, Copy, Debug)]
pub struct Log {
    /// The left shift before them.
    pub correction: u32,
    /// What they are multiplied by.
    pub scale: u32,
}

impl Layer for Log {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        let (input, table) = (operands.input::<u32>(0)?, operands.input(1)?);
        for (slot, value) in operands.output::<i16>(0)?.iter_mut().zip(input) {
            let log = logarithm(value.wrapping_shl(self.correction), self.scale, table);
            *slot = log.ok_or(Fault::Buffer)?.min(32767) as i16;
        }
        Ok(())
    }
}

/// The magnitudes of complex floats. Units are elements.
#[derive(Clone, Copy, Debug)]
pub struct Magnitude {}

impl Layer for Magnitude {
    fn run(&self, _: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        for (slot, &parts) in
            operands.output::<f32>(0)?.iter_mut().zip(operands.input::<[f32; 2]>(0)?)
        {
            // Scaled like this, no square overflows or vanishes.
            let (down, up) = match parts[0].abs().max(parts[1].abs()) {
                1e18.. => (1.0 / 2e22, 2e22),
                ..1e-18 => (2e27, 1.0 / 2e27),
                _ => (1.0, 1.0),
            };
            let [real, imaginary] = parts.map(|part| part * down);
            *slot = libm::sqrtf(real * real + imaginary * imaginary) * up;
        }
        Ok(())
    }
}
