//! Reads a model's inputs from the files that users have.

pub mod array;
mod binding;
mod camera;
mod cells;
mod columns;
mod convert;
mod names;
pub mod npy;
mod npz;
mod picture;
mod pieces;
mod pixels;
mod reader;
mod samples;
mod seeded;
mod table;
pub mod wav;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use dunnock_cli::harness::Sample;
use dunnock_compiler::tooling::Port;
use dunnock_core::Fault;
use image::RgbImage;

use self::binding::{Role, Source, bind};
use self::camera::Camera;
use self::columns::Columns;
use self::convert::Values;
pub use self::convert::reals;
use self::names::Scoped;
pub use self::picture::EXTENSIONS as PICTURE_EXTENSIONS;
pub use self::pieces::{Pieces, read_array};
pub use self::pixels::Layout;
use self::pixels::Ranges;
use self::reader::Reader;
pub use self::samples::{SampleAxis, Series, transpose};
pub use self::seeded::seeded;
use self::table::Hints;
pub use self::table::{LabelColumn, cells};
use crate::text::{count, quoted};
use crate::{files, terminal};

const MAX_FILE_BYTES: u64 = 256 << 20;

/// The input files, and how to read them.
#[derive(clap::Args)]
#[command(next_help_heading = "Inputs")]
pub struct Inputs {
    /// An array (.npy, .npz), a table (.csv), raw bytes (.bin), a picture or a WAV file; give one for each of the
    /// model's inputs, by name or in order
    #[arg(long = "input", short = 'i', value_name = "[NAME=]FILE")]
    pub files: Vec<PathBuf>,
    /// What the numbers stand for: `real` values, `quantized` ones, or `pixels` from 0 to 255
    #[arg(long, value_name = "[NAME=]KIND")]
    #[arg(value_parser = |text: &str| Scoped::parse(text, Values::parse))]
    values: Vec<Scoped<Values>>,
    /// Whether a table's first row is a header, where the file leaves that open
    #[arg(long, value_name = "[NAME=]BOOL")]
    #[arg(value_parser = |text: &str| Scoped::parse(text, str::parse::<bool>))]
    csv_header: Vec<Scoped<bool>>,
    /// The columns of a table to take, in the model's order: x,y,z or p0..p63, or `all` as they are
    #[arg(long, value_name = "[NAME=]COLUMNS")]
    #[arg(value_parser = |text: &str| Scoped::parse(text, Columns::parse))]
    columns: Vec<Scoped<Columns>>,
    /// The real values of black and white in a picture [default: what the model shows]
    #[arg(long, value_name = "[NAME=]MIN..MAX", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| Scoped::parse(text, Ranges::parse))]
    pixel_range: Vec<Scoped<Ranges>>,
    #[command(flatten)]
    camera: Camera,
}

/// A picture that an input came from.
pub struct Scene {
    pub picture: RgbImage,
    /// The part that the model saw: left, top, width and height, as fractions.
    pub window: [f32; 4],
}

impl Inputs {
    /// The samples that the files hold for `ports`.
    pub fn read(&self, ports: &[Port]) -> Result<(Vec<Sample>, SampleAxis)> {
        let sources = bind(&self.files, ports, Role::Input)?;
        let series = self.read_each(&sources, ports, Role::Input)?;
        let samples = series.first().map_or(1, |first| first.samples);
        if let Some(other) = series.iter().position(|series| series.samples != samples) {
            bail!(
                "{} has {}, but {} has {}; every input needs the same number",
                sources[0],
                count(samples, "sample"),
                sources[other],
                series[other].samples
            );
        }
        let axis = series.iter().map(|series| series.axis).max().unwrap_or(SampleAxis::None);
        Ok((transpose(&series, samples), axis))
    }

    /// The files that [`read`](Self::read) opens.
    pub fn paths(&self, ports: &[Port]) -> Result<Vec<PathBuf>> {
        if self.files.is_empty() {
            return Ok(Vec::new());
        }
        Ok(bind(&self.files, ports, Role::Input)?.into_iter().map(|source| source.path).collect())
    }

    /// The first input that is a picture file.
    pub fn scene(&self, ports: &[Port]) -> Result<Option<Scene>> {
        let sources = bind(&self.files, ports, Role::Input)?;
        let is_picture =
            |source: &Source| PICTURE_EXTENSIONS.contains(&source.extension().as_str());
        let Some(index) = sources.iter().position(is_picture) else { return Ok(None) };
        let file = files::read(&sources[index].path, MAX_FILE_BYTES)?;
        let scaled =
            self.reader(index, ports, Role::Input, "")?.through_camera(&sources[index], &file)?;
        let window = scaled.map_or([0.0, 0.0, 1.0, 1.0], |scaled| scaled.window);
        Ok(Some(Scene { picture: picture::colours(&file, &mut Vec::new())?, window }))
    }

    /// Adds what to do if the model stopped on random samples.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        match self.files.is_empty() && error.is::<Fault>() {
            true => anyhow!("{error:#}; the sample was random, so give a real one with `--input`"),
            false => error,
        }
    }

    /// Reads the saved outputs of `samples` samples.
    pub fn read_outputs(
        &self,
        files: &[PathBuf],
        ports: &[Port],
        samples: usize,
    ) -> Result<Vec<Series>> {
        let sources = bind(files, ports, Role::Output)?;
        let series = self.read_each(&sources, ports, Role::Output)?;
        match series.iter().zip(&sources).find(|(series, _)| series.samples != samples) {
            Some((series, source)) => {
                bail!(
                    "{source} has {}, but the inputs have {samples}",
                    count(series.samples, "sample")
                )
            }
            None => Ok(series),
        }
    }

    fn read_each(&self, sources: &[Source], ports: &[Port], role: Role) -> Result<Vec<Series>> {
        let read = |(index, source): (usize, &Source)| {
            let Port { name, dtype, shape, .. } = &ports[index];
            let (noun, name, mut scope) = (role.noun(), quoted(name), String::new());
            if ports.len() > 1 {
                terminal::note(&format!("the {noun} {name} comes from {source}"));
                scope = names::handle(index, ports) + "=";
            }
            let mut reader = self.reader(index, ports, role, &scope)?;
            let series = reader.parse(source, &files::read(&source.path, MAX_FILE_BYTES)?);
            let series = series.with_context(|| {
                format!("cannot use {source} for the {noun} {name}, {dtype} {shape:?}")
            })?;
            reader.notes.iter().for_each(|note| terminal::note(&format!("{source}: {note}")));
            Ok(series)
        };
        sources.iter().enumerate().map(read).collect()
    }

    fn reader<'a>(
        &'a self,
        index: usize,
        ports: &'a [Port],
        role: Role,
        scope: &'a str,
    ) -> Result<Reader<'a>> {
        let (values, pixel_range, hints) = match role {
            Role::Input => (
                Scoped::pick(&self.values, index, ports)?.copied(),
                Scoped::pick(&self.pixel_range, index, ports)?,
                Hints {
                    header: Scoped::pick(&self.csv_header, index, ports)?.copied(),
                    columns: Scoped::pick(&self.columns, index, ports)?,
                    label: LabelColumn::None,
                    scope,
                },
            ),
            // Names in options are those of inputs, and so are `--values` and `--columns`.
            Role::Output => (
                None,
                Scoped::general(&self.pixel_range),
                Hints {
                    header: Scoped::general(&self.csv_header).copied(),
                    columns: Some(&Columns::All),
                    label: LabelColumn::None,
                    scope: "",
                },
            ),
        };
        Ok(Reader {
            ports,
            index,
            role,
            values,
            pixel_range,
            camera: Some(&self.camera).filter(|it| it.is_named() && role == Role::Input),
            hints,
            notes: Vec::new(),
            labels: Vec::new(),
        })
    }
}
