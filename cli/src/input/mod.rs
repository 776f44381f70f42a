//! Reads a model's inputs from the files that users have.

pub mod array;
mod convert;
pub mod npy;
mod picture;
mod seeded;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use dunnock_cli::harness::Sample;
use dunnock_core::{Fault, TensorInfo};

use self::array::Encoding;
use self::convert::{Meaning, Values};
use crate::text::{affine, count, describe, quoted};
use crate::{files, terminal};

const MAX_FILE_BYTES: u64 = 256 << 20;

/// The input files, and how to read them.
#[derive(clap::Args)]
#[command(next_help_heading = "Inputs")]
pub struct Inputs {
    /// A .npy, .csv, .bin, .png or .jpg file; give one for each of the model's inputs, in order
    #[arg(long = "input", short = 'i', value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// What the numbers for a quantized input are, where the file leaves that open
    #[arg(long, value_name = "KIND")]
    values: Option<Values>,
    /// Whether a CSV file's first row is a header, where the file leaves that open
    #[arg(long, value_name = "BOOL")]
    csv_header: Option<bool>,
    /// The real values of black and white in a picture [default: an 8-bit input's range, else 0..1]
    #[arg(long, value_name = "MIN..MAX", value_parser = picture::parse_range, allow_hyphen_values = true)]
    pixel_range: Option<(f64, f64)>,
    /// Whether the files hold a model's outputs instead.
    #[arg(skip)]
    outputs: bool,
}

/// Where a file keeps its samples. The outputs keep theirs likewise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SampleAxis {
    /// There is just one.
    None,
    /// Along the tensor's own first axis, which has this length.
    Batch(usize),
    /// Along an axis before the tensor's.
    Leading,
}

/// One tensor's values in every sample.
pub struct Series {
    pub bytes: Vec<u8>,
    pub samples: usize,
    pub axis: SampleAxis,
}

/// Regroups series that are all `samples` long by sample.
pub fn transpose(series: &[Series], samples: usize) -> Vec<Sample> {
    let part = |series: &Series, index: usize| {
        let size = series.bytes.len() / samples;
        series.bytes[index * size..][..size].to_vec()
    };
    (0..samples).map(|index| series.iter().map(|series| part(series, index)).collect()).collect()
}

impl Inputs {
    /// The samples that the files hold for `tensors`.
    pub fn read(&self, tensors: &[TensorInfo]) -> Result<(Vec<Sample>, SampleAxis)> {
        let series = self.read_each(tensors)?;
        let samples = series.first().map_or(1, |first| first.samples);
        if let Some(other) = series.iter().position(|series| series.samples != samples) {
            bail!(
                "{} has {}, but {} has {}; every input needs the same number",
                self.files[0].display(),
                count(samples, "sample"),
                self.files[other].display(),
                series[other].samples
            );
        }
        let axis = series.iter().map(|series| series.axis).max().unwrap_or(SampleAxis::None);
        Ok((transpose(&series, samples), axis))
    }

    /// The same, or `samples` random ones if no file was given.
    pub fn read_or_seeded(
        &self,
        tensors: &[TensorInfo],
        samples: usize,
        seed: u64,
    ) -> Result<Vec<Sample>> {
        match self.files.is_empty() {
            true => seeded::seeded(tensors, samples, seed),
            false => Ok(self.read(tensors)?.0),
        }
    }

    /// Adds what to do if the model stopped on random samples.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        match self.files.is_empty() && error.is::<Fault>() {
            true => anyhow!("{error:#}; the sample was random, so give a real one with `--input`"),
            false => error,
        }
    }

    /// Reads saved outputs. `--values` is about the inputs, so it does not apply.
    pub fn read_outputs(&self, paths: &[PathBuf], tensors: &[TensorInfo]) -> Result<Vec<Series>> {
        Self { files: paths.to_vec(), values: None, outputs: true, ..*self }.read_each(tensors)
    }

    fn read_each(&self, tensors: &[TensorInfo]) -> Result<Vec<Series>> {
        let (role, option) = if self.outputs { ("output", "expected") } else { ("input", "input") };
        let paths = &self.files;
        ensure!(
            paths.len() == tensors.len(),
            "the model has {}, but got {}; give one `--{option} FILE` for each of these, in order:{}",
            count(tensors.len(), role),
            count(paths.len(), "file"),
            tensors.iter().map(|tensor| format!("\n  {}", describe(tensor))).collect::<String>()
        );
        let read = |(path, tensor): (&PathBuf, &TensorInfo)| {
            let (file, mut notes) = (files::read(path, MAX_FILE_BYTES)?, Vec::new());
            let series = self.parse(path, &file, tensor, &mut notes).with_context(|| {
                let (path, name) = (path.display(), quoted(tensor.name));
                format!(
                    "cannot use {path} for the {role} {name}, {} {:?}",
                    tensor.dtype, tensor.shape
                )
            })?;
            notes.iter().for_each(|note| terminal::note(&format!("{}: {note}", path.display())));
            Ok(series)
        };
        paths.iter().zip(tensors).map(read).collect()
    }

    fn parse(
        &self,
        path: &Path,
        file: &[u8],
        tensor: &TensorInfo,
        notes: &mut Vec<String>,
    ) -> Result<Series> {
        ensure!(!file.is_empty(), "it is empty");
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let bytes = match extension.as_str() {
            _ if file.starts_with(npy::MAGIC) => return self.parse_npy(file, tensor, notes),
            "npy" => bail!("it is not a .npy file; write it with numpy.save"),
            "npz" => bail!("it is an archive of arrays; write just one with numpy.save"),
            "xlsx" | "xls" | "ods" => bail!("it is a spreadsheet; save it as CSV"),
            "csv" | "tsv" | "txt" => {
                let numbers = table::parse(file, tensor.shape, self.csv_header, notes)?;
                // Interpreters give their outputs as integers.
                let saved = self.outputs && numbers.iter().all(|number| number.whole().is_some());
                let values = self.values.or(saved.then_some(Values::Quantized));
                let meaning = values.map_or(Meaning::Unknown, Meaning::Stated);
                convert::to_bytes(numbers.iter().copied(), meaning, tensor, notes)?
            }
            "png" | "jpg" | "jpeg" => {
                let numbers = picture::parse(file, tensor, self.pixel_range, notes)?;
                let meaning = Meaning::Stated(Values::Real);
                convert::to_bytes(numbers.iter().copied(), meaning, tensor, notes)?
            }
            "bin" | "raw" => {
                let (size, found) = (tensor.bytes(), file.len());
                ensure!(
                    found.is_multiple_of(size),
                    "expected {size} bytes or a multiple of that, found {found}"
                );
                // Nothing in the file shows if it has wider values, which would pass for more samples.
                if found > size {
                    let (samples, dtype) = (found / size, tensor.dtype);
                    notes.push(format!("read its {found} bytes as {samples} samples of {dtype}"));
                }
                self.typed(file, Encoding::of(tensor.dtype)?, tensor, notes)?
            }
            _ => bail!("its name must end in .npy, .csv, .bin, .png or .jpg, to say what it is"),
        };
        let samples = bytes.len() / tensor.bytes().max(1);
        let axis = if samples == 1 { SampleAxis::None } else { SampleAxis::Leading };
        Ok(Series { bytes, samples, axis })
    }

    fn parse_npy(
        &self,
        file: &[u8],
        tensor: &TensorInfo,
        notes: &mut Vec<String>,
    ) -> Result<Series> {
        let array = npy::parse(file)?;
        let (samples, axis) = find_samples(&array.shape, tensor.shape).with_context(|| {
            let (expected, found) = (tensor.shape, &array.shape);
            format!(
                "expected the shape {expected:?}, or an axis of samples before it; found {found:?}"
            )
        })?;
        ensure!(samples > 0, "it has no samples");
        Ok(Series {
            bytes: self.typed(&array.bytes, array.encoding, tensor, notes)?,
            samples,
            axis,
        })
    }

    /// The tensor's bytes, from values of a known type.
    fn typed(
        &self,
        bytes: &[u8],
        encoding: Encoding,
        tensor: &TensorInfo,
        notes: &mut Vec<String>,
    ) -> Result<Vec<u8>> {
        let same_type = encoding == Encoding::of(tensor.dtype)? && encoding != Encoding::Bool;
        if same_type && (self.values != Some(Values::Real) || affine(tensor).is_none()) {
            return Ok(bytes.to_vec());
        }
        let likely = if encoding.is_float() { Values::Real } else { Values::Quantized };
        let meaning = self.values.map_or(Meaning::Likely(likely), Meaning::Stated);
        convert::to_bytes(encoding.decode(bytes), meaning, tensor, notes)
    }
}

/// How many tensors of shape `tensor` an array of shape `array` holds, and along which axis.
fn find_samples(array: &[usize], tensor: &[usize]) -> Option<(usize, SampleAxis)> {
    // Axes of length 1 and flattening leave the order of values alone; any other reshape is more
    // likely a transposed array.
    let long_axes = |shape: &[usize]| Vec::from_iter(shape.iter().copied().filter(|&n| n != 1));
    let is_one = |shape: &[usize]| {
        long_axes(shape) == long_axes(tensor)
            || long_axes(shape) == [tensor.iter().product::<usize>()]
    };
    match (array, tensor) {
        ([samples, rest @ ..], _) if rest == tensor => Some((*samples, SampleAxis::Leading)),
        _ if is_one(array) => Some((1, SampleAxis::None)),
        ([rows, rest @ ..], [batch @ (1..), inner @ ..]) if rest == inner && rows % batch == 0 => {
            Some((rows / batch, SampleAxis::Batch(*batch)))
        }
        ([samples, rest @ ..], _) if is_one(rest) => Some((*samples, SampleAxis::Leading)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::SampleAxis::{Batch, Leading};
    use super::*;

    #[test]
    fn samples_are_found_along_either_axis() {
        let find = |array: &[usize]| find_samples(array, &[1, 4, 3, 1]);
        assert_eq!(find(&[1, 4, 3, 1]), Some((1, SampleAxis::None)));
        assert_eq!(find(&[4, 3]), Some((1, SampleAxis::None)));
        assert_eq!(find(&[1, 1, 4, 3, 1]), Some((1, Leading)));
        assert_eq!(find(&[5, 4, 3, 1]), Some((5, Batch(1))));
        assert_eq!(find(&[5, 12]), Some((5, Leading)));
        assert_eq!(find_samples(&[6, 3], &[2, 3]), Some((3, Batch(2))));
    }

    #[test]
    fn a_transposed_array_is_refused() {
        assert_eq!(find_samples(&[1, 3, 4, 1], &[1, 4, 3, 1]), None);
        assert_eq!(find_samples(&[3, 2], &[2, 3]), None);
    }
}
