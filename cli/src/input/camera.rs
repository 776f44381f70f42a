//! Pictures as firmware sees them: in a sensor's format, through `dunnock::pixels`.

use anyhow::{Context, Result, anyhow, bail, ensure};
use dunnock::pixels::{
    self, Area, Bilinear, Byte, Grey, Nearest, Rgb565Be, Rgb565Le, Rgb888, Scaler, Yuyv,
};
use dunnock_compiler::tooling::Port;
use dunnock_core::DType;
use image::RgbImage;
use image::imageops::{self, FilterType};

use super::picture;
use crate::model::tensor;

/// The longest row of an input that `dunnock::pixels` takes.
const LONGEST_ROW: usize = 3 * 8192;

/// The camera that pictures come from, if one was named.
#[derive(clap::Args)]
pub struct Camera {
    /// Turn pictures and raw frames into the input as firmware would, from lines of this format
    #[arg(long = "camera", value_name = "FORMAT", ignore_case = true)]
    format: Option<Format>,
    /// The size of the camera's frames, as in 320x240 [default: a picture's own]
    #[arg(long, value_name = "WIDTHxHEIGHT", requires = "format", value_parser = parse_frame)]
    frame: Option<[u32; 2]>,
    /// The part of a frame that the model sees: `centred`, or LEFT,TOP,WIDTH,HEIGHT [default: all]
    #[arg(long, value_name = "PART", requires = "format", value_parser = parse_crop)]
    crop: Option<Crop>,
    /// How the camera's pixels are scaled [default: nearest]
    #[arg(long, requires = "format", ignore_case = true)]
    filter: Option<Filter>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Rgb565Be,
    Rgb565Le,
    Rgb888,
    Yuyv,
    #[value(alias = "gray")]
    Grey,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Filter {
    Nearest,
    Bilinear,
    Area,
}

#[derive(Clone, Copy)]
enum Crop {
    Centred,
    Part([usize; 4]),
}

fn numbers<T: std::str::FromStr, const N: usize>(text: &str) -> Option<[T; N]> {
    let numbers = text.split(['x', 'X', ',']).map(|number| number.trim().parse().ok());
    numbers.collect::<Option<Vec<T>>>()?.try_into().ok()
}

fn parse_frame(text: &str) -> Result<[u32; 2], &'static str> {
    let size = numbers(text).filter(|size| size.iter().all(|side| (1..=8192).contains(side)));
    size.ok_or("write the width and the height, up to 8192 each, as in 320x240")
}

fn parse_crop(text: &str) -> Result<Crop, &'static str> {
    match text.to_lowercase().as_str() {
        "centred" | "centered" | "centre" | "center" => Ok(Crop::Centred),
        _ => numbers(text).map(Crop::Part).ok_or("write `centred`, or pixels as in 40,0,240,240"),
    }
}

/// Frames in the sensor's format.
pub struct Frames {
    bytes: Vec<u8>,
    size: [u32; 2],
    format: Format,
}

/// What the model gets of some frames.
pub struct Scaled {
    pub bytes: Vec<u8>,
    /// The part of a frame that it sees: left, top, width and height, as fractions.
    pub window: [f32; 4],
}

impl Camera {
    pub fn is_named(&self) -> bool {
        self.format.is_some()
    }

    /// What the sensor would send of a picture file.
    pub fn capture(&self, file: &[u8], notes: &mut Vec<String>) -> Result<Frames> {
        let (format, mut picture) = (self.format()?, picture::colours(file, notes)?);
        let (own, size) = (picture.dimensions(), self.frame.unwrap_or(picture.dimensions().into()));
        if let [width, height] = size
            && (width, height) != own
        {
            picture = imageops::resize(&picture, width, height, FilterType::Triangle);
            notes.push(format!("resized {}x{} to a frame of {width}x{height}", own.0, own.1));
        }
        Ok(Frames { bytes: format.encode(&picture), size, format })
    }

    /// A file of the sensor's own bytes.
    pub fn raw(&self, file: &[u8]) -> Result<Frames> {
        let size =
            self.frame.context("raw frames do not show their size; give it with `--frame`")?;
        Ok(Frames { bytes: file.to_vec(), size, format: self.format()? })
    }

    fn format(&self) -> Result<Format> {
        self.format.context("no camera was named")
    }

    /// `ranges` are the real values of black and white.
    pub fn scale(&self, frames: &Frames, port: &Port, ranges: &[(f32, f32)]) -> Result<Scaled> {
        let job = Job { camera: self, frames, port, ranges };
        match frames.format {
            Format::Rgb565Be => job.filter::<Rgb565Be>(),
            Format::Rgb565Le => job.filter::<Rgb565Le>(),
            Format::Rgb888 => job.filter::<Rgb888>(),
            Format::Yuyv => job.filter::<Yuyv>(),
            Format::Grey => job.filter::<Grey>(),
        }
    }
}

/// Each method settles one more of the scaler's types.
struct Job<'a> {
    camera: &'a Camera,
    frames: &'a Frames,
    port: &'a Port,
    ranges: &'a [(f32, f32)],
}

impl Job<'_> {
    fn filter<F: pixels::Format>(&self) -> Result<Scaled> {
        match self.camera.filter {
            None | Some(Filter::Nearest) => self.element::<F, _>(Nearest),
            Some(Filter::Bilinear) => self.element::<F, _>(Bilinear::<LONGEST_ROW>::new()),
            Some(Filter::Area) => self.element::<F, _>(Area::<LONGEST_ROW>::new()),
        }
    }

    fn element<F: pixels::Format, K: pixels::Filter>(&self, filter: K) -> Result<Scaled> {
        match self.port.dtype {
            DType::Int8 => self.run::<F, K, i8>(filter),
            DType::Uint8 => self.run::<F, K, u8>(filter),
            _ => {
                bail!("`--camera` needs an input of bytes; `--integer-io` makes one of floats that")
            }
        }
    }

    fn run<F: pixels::Format, K: pixels::Filter, T: Byte + Default>(
        &self,
        filter: K,
    ) -> Result<Scaled> {
        let (Frames { bytes, size, .. }, port) = (self.frames, self.port);
        let [width, height] = size.map(|side| side as usize);
        let camera = pixels::Camera::<F>::new(width, height);
        let camera = match self.camera.crop {
            None => camera,
            Some(Crop::Centred) => camera.centred(),
            Some(Crop::Part([left, top, width, height])) => camera.crop(left, top, width, height),
        };
        let scaler = Scaler::<F, K, T>::explain_new(camera, filter, &tensor(port), self.ranges);
        let mut scaler = scaler.map_err(|mismatch| anyhow!(mismatch.1))?;
        let frame_bytes = camera.line_bytes() * height;
        ensure!(
            bytes.len().is_multiple_of(frame_bytes),
            "a frame of {width}x{height} has {frame_bytes} bytes, and the file has {}",
            bytes.len()
        );
        let mut values = vec![T::default(); bytes.len() / frame_bytes * port.bytes()];
        for (frame, input) in bytes.chunks(frame_bytes).zip(values.chunks_mut(port.bytes())) {
            frame.chunks(camera.line_bytes()).try_for_each(|line| scaler.push(line, input))?;
        }
        let window = scaler.window();
        let window = std::array::from_fn(|edge| window[edge] as f32 / size[edge % 2] as f32);
        Ok(Scaled { bytes: bytemuck::cast_slice(&values).to_vec(), window })
    }
}

impl Format {
    fn encode(self, picture: &RgbImage) -> Vec<u8> {
        let pixels = picture.as_chunks::<3>().0;
        let packed = |&[red, green, blue]: &[u8; 3]| {
            let cut = |level: u8, white: u16| (u16::from(level) * white + 127) / 255;
            cut(red, 31) << 11 | cut(green, 63) << 5 | cut(blue, 31)
        };
        match self {
            Self::Rgb565Be => pixels.iter().map(packed).flat_map(u16::to_be_bytes).collect(),
            Self::Rgb565Le => pixels.iter().map(packed).flat_map(u16::to_le_bytes).collect(),
            Self::Rgb888 => picture.to_vec(),
            Self::Grey => pixels.iter().map(|&pixel| picture::grey(pixel) as u8).collect(),
            Self::Yuyv => pixels.as_chunks().0.iter().flat_map(yuyv).collect(),
        }
    }
}

/// Two pixels with their mean colour, by JFIF's formulas.
fn yuyv(pair: &[[u8; 3]; 2]) -> [u8; 4] {
    let [first, second] = pair.map(|pixel| picture::grey(pixel) as u8);
    let difference = |channel: usize, range: f32| {
        let levels = f32::from(pair[0][channel]) + f32::from(pair[1][channel]);
        (128.0 + (levels - f32::from(first) - f32::from(second)) / 2.0 / range).round() as u8
    };
    [first, difference(2, 1.772), second, difference(0, 1.402)]
}
