//! Reads a large file a few samples at a time.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use dunnock_compiler::tooling::Port;
use npyz::Order;

use super::array::Array;
use super::binding::{Given, Role, Source, bind};
use super::npy::{self, Header};
use super::reader::Reader;
use super::samples::find_samples;
use super::{Inputs, LabelColumn, MAX_FILE_BYTES, npz};
use crate::text::quoted;
use crate::{files, terminal};

/// The limit of an array in an archive, which is unpacked to a temporary file.
const MAX_UNPACKED_BYTES: u64 = 32 << 30;

/// The samples of one input.
pub struct Pieces<'a> {
    reader: Reader<'a>,
    source: Source,
    pub samples: usize,
    taken: usize,
    rest: Rest,
}

enum Rest {
    /// The tensor's bytes, of a file that had to be read whole.
    Bytes(Vec<u8>),
    Array(Header, BufReader<File>),
}

impl Inputs {
    /// What the files hold for each of `ports`.
    pub fn pieces<'a>(
        &'a self,
        ports: &'a [Port],
        label: LabelColumn<'a>,
    ) -> Result<Vec<Pieces<'a>>> {
        let open = |(index, source): (usize, Source)| {
            let mut reader = self.reader(index, ports, Role::Input, "")?;
            reader.hints.label = label;
            let (samples, rest) =
                open(&mut reader, &source).with_context(|| unusable(&source, &ports[index]))?;
            Ok(Pieces { reader, source, samples, taken: 0, rest })
        };
        bind(&self.files, ports, Role::Input)?.into_iter().enumerate().map(open).collect()
    }

    /// The one sample in a file, for a model with one input, and what was done to its values.
    pub fn read_one(&self, path: &Path, ports: &[Port]) -> Result<(Vec<u8>, Vec<String>)> {
        let (mut reader, source) =
            (self.reader(0, ports, Role::Input, "")?, Source::new(path, Given::ByPosition));
        let series = reader
            .parse(&source, &files::read(path, MAX_FILE_BYTES)?)
            .with_context(|| unusable(&source, &ports[0]))?;
        ensure!(
            series.samples == 1,
            "{source} has {} samples, where a file in a folder is one",
            series.samples
        );
        Ok((series.bytes, reader.notes))
    }
}

fn unusable(source: &Source, Port { name, dtype, shape, .. }: &Port) -> String {
    format!("cannot use {source} for the input {}, {dtype} {shape:?}", quoted(name))
}

/// The array in a `.npy` file, or in an archive as `FILE.npz:ARRAY`, unless the path names neither.
pub fn read_array(path: &Path) -> Option<Result<Array>> {
    let source = Source::new(path, Given::ByName);
    ["npy", "npz"].contains(&source.extension().as_str()).then(|| {
        let mut file = files::read(&source.path, MAX_FILE_BYTES)?;
        if !file.starts_with(npy::MAGIC) {
            file = npz::extract(&file, &source, (0, &[]), "--truth ")?.1;
        }
        npy::parse(&file)
    })
}

fn open(reader: &mut Reader<'_>, source: &Source) -> Result<(usize, Rest)> {
    let mut file = File::open(&source.path)?;
    if source.extension() == "npz" {
        let unpack = |array: &mut dyn Read| {
            let mut copy = tempfile::tempfile()?;
            let bytes = io::copy(&mut array.take(MAX_UNPACKED_BYTES), &mut copy)?;
            ensure!(
                bytes < MAX_UNPACKED_BYTES,
                "it is larger than the limit of {} GiB",
                MAX_UNPACKED_BYTES >> 30
            );
            Ok(copy.rewind().map(|()| copy)?)
        };
        file = npz::with_array(file, source, (reader.index, reader.ports), "--input ", unpack)?.1;
    }
    let (length, mut file) = (file.metadata()?.len(), BufReader::new(file));
    if let Ok(header @ Header { order: Order::C, .. }) = npy::header(&mut file)
        && let Some((samples @ 1.., _)) =
            find_samples(&header.shape, &reader.ports[reader.index].shape)
    {
        header.expect_bytes(length - file.stream_position()?)?;
        return Ok((samples, Rest::Array(header, file)));
    }
    let series = reader.parse(source, &files::read(&source.path, MAX_FILE_BYTES)?)?;
    Ok((series.samples, Rest::Bytes(series.bytes)))
}

impl Pieces<'_> {
    /// The cells of a table's label column.
    pub fn labels(&mut self) -> Vec<String> {
        std::mem::take(&mut self.reader.labels)
    }

    /// The bytes of each of the next samples, of which there must be so many.
    pub fn take(&mut self, count: usize) -> Result<Vec<Vec<u8>>> {
        let (port, first) = (&self.reader.ports[self.reader.index], self.taken);
        let (size, read) = (
            port.bytes(),
            |(header, file, reader): (&Header, &mut BufReader<File>, &mut Reader<'_>)| {
                let mut bytes =
                    vec![0; count * port.shape.iter().product::<usize>() * header.encoding.width()];
                file.read_exact(&mut bytes)?;
                header.make_little_endian(&mut bytes);
                reader.typed(&bytes, header.encoding)
            },
        );
        let bytes = match &mut self.rest {
            Rest::Bytes(bytes) => bytes[first * size..][..count * size].to_vec(),
            Rest::Array(header, file) => {
                let place =
                    || format!("{}, counting from sample {first}", unusable(&self.source, port));
                read((header, file, &mut self.reader)).with_context(place)?.bytes
            }
        };
        let part = if matches!(self.rest, Rest::Array(..)) && count < self.samples {
            format!(", in its first {count} samples")
        } else {
            String::new()
        };
        for note in self.reader.notes.drain(..).filter(|_| first == 0) {
            terminal::note(&format!("{}{part}: {note}", self.source));
        }
        self.taken += count;
        Ok((0..count).map(|sample| bytes[sample * size..][..size].to_vec()).collect())
    }
}
