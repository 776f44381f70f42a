//! Reads one file for one tensor.

use anyhow::{Context, Result, bail, ensure};
use dunnock_compiler::tooling::Port;
use dunnock_core::Affine;

use super::array::{Encoding, Number};
use super::binding::{Role, Source};
use super::camera::{Camera, Scaled};
use super::convert::{self, Numbers, Values};
use super::picture::{self, Levels};
use super::pixels::{Layout, Ranges};
use super::samples::{SampleAxis, Series, find_samples};
use super::table::{self, Hints};
use super::{npy, npz};
use crate::text::quoted;

/// One of a model's ports, and the options that apply to it.
pub struct Reader<'a> {
    pub ports: &'a [Port],
    pub index: usize,
    pub role: Role,
    pub values: Option<Values>,
    pub pixel_range: Option<&'a Ranges>,
    /// What pictures pass through, if it was named.
    pub camera: Option<&'a Camera>,
    pub hints: Hints<'a>,
    /// What was done to the file's values.
    pub notes: Vec<String>,
    /// The cells of a table's [label column](Hints::label).
    pub labels: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn parse(&mut self, source: &Source, file: &[u8]) -> Result<Series> {
        ensure!(!file.is_empty(), "it is empty");
        let port = self.port();
        if let Some(Scaled { bytes, .. }) = self.through_camera(source, file)? {
            return Ok(self.series(bytes));
        }
        match source.extension().as_str() {
            _ if file.starts_with(npy::MAGIC) => self.parse_npy(file),
            "npy" => bail!("it is not a .npy file; write it with numpy.save"),
            "npz" => {
                let option = format!("{} {}", self.role.option(), self.hints.scope);
                let (name, array) = npz::extract(file, source, (self.index, self.ports), &option)?;
                self.notes.push(format!("took the array {}", quoted(&name)));
                self.parse_npy(&array)
            }
            "xlsx" | "xls" | "ods" => bail!("it is a spreadsheet; save it as CSV"),
            "csv" | "tsv" | "txt" => {
                let numbers = table::parse(
                    file,
                    &port.shape,
                    self.hints,
                    (&mut self.notes, &mut self.labels),
                )?;
                let has_fraction = numbers.iter().any(|number| number.whole().is_none());
                self.convert(numbers.iter().copied(), has_fraction.then_some(Values::Real))
            }
            "bin" | "raw" => self.parse_raw(file),
            extension if picture::EXTENSIONS.contains(&extension) => {
                let Levels { levels, white } = picture::parse(file, &port.shape, &mut self.notes)?;
                self.scale(levels.into_iter().map(f64::from), white.into())
            }
            _ => bail!(
                "its name must end in .npy, .npz, .csv, .bin, .png, .jpg, .bmp, .webp or .pgm, to \
                 say what it is"
            ),
        }
    }

    /// What the camera makes of a picture or of raw frames, if one was named.
    pub fn through_camera(&mut self, source: &Source, file: &[u8]) -> Result<Option<Scaled>> {
        let Some(camera) = self.camera else { return Ok(None) };
        let frames = match source.extension().as_str() {
            "bin" | "raw" if Layout::of(&self.port().shape).is_some() => camera.raw(file)?,
            other if picture::EXTENSIONS.contains(&other) => {
                camera.capture(file, &mut self.notes)?
            }
            _ => return Ok(None),
        };
        let ranges = self.ranges(255.0)?;
        self.notes
            .push(format!("passed it through the camera's code, from black to white as {ranges}"));
        camera.scale(&frames, self.port(), &ranges.pairs()).map(Some)
    }

    fn ranges(&self, white: f64) -> Result<Ranges> {
        match self.pixel_range {
            Some(ranges) => Ok(ranges.clone()),
            None => Ranges::shown_by(self.port(), white, self.hints.scope),
        }
    }

    fn port(&self) -> &'a Port {
        &self.ports[self.index]
    }

    fn sample_bytes(&self) -> usize {
        self.port().bytes()
    }

    fn parse_npy(&mut self, file: &[u8]) -> Result<Series> {
        let (array, expected) = (npy::parse(file)?, &self.port().shape);
        let (samples, axis) = find_samples(&array.shape, expected).with_context(|| {
            let found = &array.shape;
            format!(
                "expected the shape {expected:?}, or an axis of samples before it; found {found:?}"
            )
        })?;
        ensure!(samples > 0, "it has no samples");
        Ok(Series { samples, axis, ..self.typed(&array.bytes, array.encoding)? })
    }

    fn parse_raw(&mut self, file: &[u8]) -> Result<Series> {
        let (size, found, dtype) = (self.sample_bytes(), file.len(), self.port().dtype);
        ensure!(
            found.is_multiple_of(size),
            "expected {size} bytes or a multiple of that, found {found}"
        );
        // Nothing in the file shows if it has wider values, which would pass for more samples.
        if found > size {
            self.notes
                .push(format!("read its {found} bytes as {} samples of {dtype}", found / size));
        }
        let is_pixels = self.values == Some(Values::Pixels) && dtype.bits() == 8;
        self.typed(file, if is_pixels { Encoding::Unsigned(1) } else { Encoding::of(dtype)? })
    }

    /// Values of a known type.
    pub fn typed(&mut self, bytes: &[u8], encoding: Encoding) -> Result<Series> {
        let is_own = encoding == Encoding::of(self.port().dtype)?;
        let implied = if encoding.is_float() {
            Some(Values::Real)
        } else {
            is_own.then_some(Values::Quantized)
        };
        let mut series = self.convert(encoding.decode(bytes), implied)?;
        if is_own && encoding.is_float() && self.values != Some(Values::Pixels) {
            // Every NaN keeps its bits.
            series.bytes = bytes.to_vec();
        }
        Ok(series)
    }

    /// Numbers that are `implied` by their type, unless the user has said otherwise.
    fn convert(&mut self, numbers: impl Numbers, implied: Option<Values>) -> Result<Series> {
        let port = self.port();
        // Interpreters give their outputs as integers.
        let saved = (self.role == Role::Output).then_some(Values::Quantized);
        let bytes = match self.values.or(implied).or(saved) {
            Some(Values::Pixels) => {
                if let Some(misfit) =
                    convert::find(numbers.clone(), port, |number| !convert::is_pixel(number))
                {
                    bail!("{misfit}, but pixels go from 0 to 255");
                }
                return self.scale(numbers.map(Number::real), 255.0);
            }
            _ if port.quantization.is_none() => return self.quantize(numbers),
            Some(Values::Real) => return self.quantize(numbers),
            Some(Values::Quantized) => convert::unchanged(numbers, port)?,
            None => convert::from_whole(numbers, port, self.hints.scope)?,
        };
        Ok(self.series(bytes))
    }

    /// A picture's levels, which go up to `white`.
    fn scale(&mut self, levels: impl Iterator<Item = f64>, white: f64) -> Result<Series> {
        let ranges = self.ranges(white)?;
        let reals = ranges.apply(levels, white, self.port())?;
        self.notes.push(format!("scaled pixels from 0..{white} to {ranges}"));
        self.quantize(reals.iter().copied())
    }

    /// Real values.
    fn quantize(&mut self, numbers: impl Numbers) -> Result<Series> {
        let port @ Port { dtype, quantization, .. } = self.port();
        let bytes = convert::from_real(numbers.clone(), port)?;
        self.notes.extend(quantization.map(|Affine { scale, zero_point }| {
            format!("quantized real values to {dtype} (scale {scale}, zero point {zero_point})")
        }));
        let who = if quantization.is_some() { "clipped" } else { "the model clips" };
        self.notes
            .extend(convert::clipping(numbers.clone(), port).map(|text| format!("{who} {text}")));
        Ok(Series {
            between_steps: convert::lies_between_steps(numbers, port),
            ..self.series(bytes)
        })
    }

    fn series(&self, bytes: Vec<u8>) -> Series {
        let samples = bytes.len() / self.sample_bytes().max(1);
        let axis = if samples == 1 { SampleAxis::None } else { SampleAxis::Leading };
        Series { bytes, samples, axis, between_steps: false }
    }
}
