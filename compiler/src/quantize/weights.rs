//! The integer weights and biases of a layer.

use dunnock_core::{Affine, DType};

use super::patches::Patches;
use super::rounding::{Grid, Inputs, Rounded};
use crate::base::Problem;
use crate::eval::batch::in_parallel;
use crate::ir::weighted::Weighted;
use crate::ir::{Op, Site, Tensor, volume};

/// A bias has at most so many steps, which leaves 32 bits room for the sum.
const BIAS_STEPS: f32 = 5e8;

pub fn layer(site: Site<'_>) -> Option<Weighted<'_>> {
    Some(match &site.node.op {
        Op::Conv(op) => op.layer(site),
        Op::Conv3d(op) => op.layer(site),
        Op::Dense(op) => op.layer(site),
        Op::TransposedConv(op) => op.layer(site),
        _ => return None,
    })
}

/// A layer with constant float32 weights.
pub struct Filters<'a> {
    site: Site<'a>,
    layer: Weighted<'a>,
    /// A row for each output channel.
    rows: Vec<Vec<f32>>,
    biases: Vec<f32>,
    dtype: DType,
}

impl<'a> Filters<'a> {
    /// `dtype` is the type that was asked for.
    pub fn of(site: Site<'a>, dtype: DType) -> Option<Self> {
        let layer = layer(site)?;
        let (count, inner) =
            (layer.channel_count(), volume(&layer.weights.shape[layer.axis + 1..]));
        let (weights, mut rows) = (layer.weights.values::<f32>().ok()?, vec![Vec::new(); count]);
        weights
            .chunks(inner)
            .enumerate()
            .for_each(|(run, weights)| rows[run % count].extend(weights));
        let biases = layer.bias.map_or(Ok(vec![0.0; count]), Tensor::values).ok()?;
        // Kernels keep other weights as bytes, so fewer bits would save no flash.
        let is_packed = layer.axis == 0 && !matches!(site.node.op, Op::TransposedConv(_));
        Some(Self { site, layer, rows, biases, dtype: if is_packed { dtype } else { DType::Int8 } })
    }

    /// TFLM takes no more for the int4 weights of a dense layer.
    fn has_one_scale(&self) -> bool {
        self.dtype == DType::Int4 && matches!(self.site.node.op, Op::Dense(_))
    }

    fn with_scales(&self, tensor: Tensor) -> Tensor {
        if self.has_one_scale() {
            Tensor { quantization: tensor.quantization[..1].into(), ..tensor }
        } else {
            tensor
        }
    }

    /// Rounds the weights. With the layer's `inputs` in the float model and in the quantized one, they are fitted to those.
    pub fn round(
        &self,
        inputs: Option<[Vec<f32>; 2]>,
        [from, to]: [f32; 2],
    ) -> Result<Vec<Rounded>, Problem> {
        let (rows, mut grid) =
            (&self.rows, if self.dtype == DType::Int4 { Grid::INT4 } else { Grid::INT8 });
        let mut least = Vec::from_iter(
            self.biases.iter().map(|bias| (bias.abs() / from / BIAS_STEPS).max(to / from * 1e-9)),
        );
        if self.has_one_scale() {
            let scale = Grid::INT4_FOR_ALL
                .round(&rows.concat(), least.iter().copied().fold(0.0, f32::max))
                .scale;
            (grid, least) = (Grid { shares: &[0.0], ..grid }, vec![scale; rows.len()]);
        }
        let samples =
            inputs.as_ref().map_or(1, |[floats, _]| floats.len() / self.layer.input.elements());
        let Some((inputs, patches)) = inputs.zip(Patches::of(self.site, samples)?) else {
            return Ok(rows.iter().zip(least).map(|(row, least)| grid.round(row, least)).collect());
        };
        let count = rows.len() / patches.groups;
        let groups = in_parallel(patches.groups, patches.depth << 14, |group| {
            let inputs =
                Inputs::new(patches.columns(&inputs[0], group), patches.columns(&inputs[1], group));
            in_parallel(count, inputs.work(), |index| {
                inputs.round(&rows[group * count + index], grid, least[group * count + index])
            })
        });
        Ok(groups.into_iter().flatten().collect())
    }

    pub fn weights(&self, channels: &[Rounded]) -> Tensor {
        let Weighted { weights, axis, .. } = self.layer;
        let (count, inner) = (channels.len(), volume(&weights.shape[axis + 1..]));
        let step =
            |at: usize| channels[at / inner % count].steps[at / inner / count * inner + at % inner];
        let mut bytes = Vec::from_iter((0..weights.elements()).map(step));
        if self.dtype == DType::Int4 {
            bytes =
                bytes.chunks(2).map(|pair| pair[0] & 15 | pair.get(1).unwrap_or(&0) << 4).collect();
        }
        let quantization = channels.iter().map(|channel| Affine::new(channel.scale, 0)).collect();
        self.with_scales(
            Tensor { dtype: self.dtype, quantization, quantized_axis: axis, ..weights.clone() }
                .holding(&bytes),
        )
    }

    /// For an `input` of integers.
    pub fn bias(&self, channels: &[Rounded], input: &Tensor) -> Tensor {
        let biases = self
            .biases
            .iter()
            .zip(channels)
            .map(|(bias, channel)| (bias + channel.shift, channel.scale));
        self.with_scales(bias(&format!("{}/bias", self.layer.weights.name), biases, input))
    }
}

/// The biases, each with the scale of its weights, of a layer with this `input`.
pub fn bias(name: &str, biases: impl Iterator<Item = (f32, f32)>, input: &Tensor) -> Tensor {
    let (mut steps, mut quantization) = (Vec::new(), Vec::new());
    for (bias, scale) in biases {
        let scale = scale * input.quantization[0].scale;
        steps.push(libm::round(f64::from(bias) / f64::from(scale)) as i64);
        quantization.push(Affine::new(scale, 0));
    }
    let tensor = |dtype| Tensor {
        quantization: quantization.into(),
        ..Tensor::new(name, dtype, vec![steps.len()])
    };
    match input.dtype {
        DType::Int16 => tensor(DType::Int64).holding(&steps),
        _ => tensor(DType::Int32).holding(&Vec::from_iter(
            steps.iter().map(|&it| it.clamp(i32::MIN.into(), i32::MAX.into()) as i32),
        )),
    }
}
