//! WAV files, as mono int16.

use anyhow::{Context, Result, ensure};
use hound::{SampleFormat, WavReader};

/// The mean of the channels. Any other sample rate than `sample_rate` is refused.
pub fn parse(file: &[u8], sample_rate: u32) -> Result<Vec<i16>> {
    let reader = WavReader::new(file)
        .context("it is no WAV file of integers or 32-bit floats; save it as one")?;
    let spec = reader.spec();
    ensure!(
        spec.sample_rate == sample_rate,
        "it has {} samples a second, and the front end takes {sample_rate}; resample it",
        spec.sample_rate
    );
    // From -1 to 1.
    let samples: hound::Result<Vec<f32>> = match spec.sample_format {
        SampleFormat::Float => reader.into_samples().collect(),
        SampleFormat::Int => {
            let step = 0.5f32.powi(i32::from(spec.bits_per_sample) - 1);
            reader.into_samples::<i32>().map(|sample| Ok(sample? as f32 * step)).collect()
        }
    };
    let samples = samples.context("its samples are damaged or cut short; save it again")?;
    if let Some(sample) = samples.iter().find(|sample| !(-2.0..=2.0).contains(*sample)) {
        anyhow::bail!("it has a sample of {sample}; scale floats to lie from -1 to 1");
    }
    let mean = |frame: &[f32]| frame.iter().sum::<f32>() / frame.len() as f32;
    Ok(samples
        .chunks(spec.channels.into())
        .map(|frame| (32768.0 * mean(frame)).round() as i16)
        .collect())
}
