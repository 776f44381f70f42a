//! Reads what the firmware wrote.

use std::mem::take;

use anyhow::{Context, Result, bail};
use dunnock_core::Fault;

use super::Sample;
use super::image::Image;
use super::protocol::tag;

/// What came of running firmware on some samples.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The outputs of each sample.
    pub outputs: Vec<Sample>,
    /// The bands of each sample, under [`Mode::RecordBands`](super::Mode::RecordBands).
    pub bands: Vec<Vec<Band>>,
    /// The most stack that inference and any interrupts took.
    pub stack_bytes: usize,
    /// How often SysTick fired.
    pub interrupts: usize,
    /// The bytes on both sides of the arena, afterwards.
    pub(super) guards: Vec<u8>,
}

/// What one call of a kernel wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Band {
    /// The index of its layer in the program.
    pub layer: usize,
    /// The bytes.
    pub bytes: Vec<u8>,
}

/// The context of a model's [`Fault`], which stays the error's cause.
pub(super) fn stopped_on(sample: usize) -> String {
    format!("the model stopped on sample {sample}")
}

/// Reads the records of a model that has `outputs` outputs.
pub(super) fn parse(mut file: &[u8], outputs: usize, image: &Image<'_>) -> Result<Run> {
    let (mut run, mut sample, mut bands) = (Run::default(), Sample::new(), Vec::new());
    loop {
        let (tag, bytes) = next_record(&mut file).context("the firmware's results break off")?;
        let word = bytes.first_chunk().map_or(0, |&word| u32::from_le_bytes(word));
        match tag {
            tag::OUTPUT => {
                sample.push(bytes.to_vec());
                if sample.len() == outputs {
                    run.outputs.push(take(&mut sample));
                    run.bands.push(take(&mut bands));
                }
            }
            tag::STACK => run.stack_bytes = word as usize,
            tag::GUARD => run.guards.extend(bytes),
            tag::INTERRUPTS => return Ok(Run { interrupts: word as usize, ..run }),
            tag::FAULT => {
                let fault = Fault::ALL.into_iter().find(|&fault| fault as u32 == word);
                let fault = fault.with_context(|| format!("unknown fault {word}"))?;
                return Err(fault).context(stopped_on(run.outputs.len()));
            }
            tag::EXCEPTION => {
                let function = image.function_at(word);
                bail!("the core took a fault at {word:#x}, in {function}; please report this")
            }
            tag::PANIC => bail!("the firmware panicked; please report this"),
            layer => bands.push(Band { layer: layer as usize, bytes: bytes.to_vec() }),
        }
    }
}

fn next_record<'a>(file: &mut &'a [u8]) -> Option<(u32, &'a [u8])> {
    let mut word = || Some(u32::from_le_bytes(file.split_off(..4)?.try_into().ok()?));
    let (tag, length) = (word()?, word()?);
    Some((tag, file.split_off(..length as usize)?))
}
