//! An LSTM with all four gates and nothing optional.

use std::ops::RangeInclusive;

use dunnock_core::{Affine, DType, Multiplier};
use dunnock_kernels::general::recurrent::{CellUpdate, GATES};

use crate::base::Problem;
use crate::ir::{Check, Rules, Shape, Site, Tensor};

/// Its inputs are the sequences, the hidden state and the cell state, then each [`Gate`]'s two
/// matrices and bias, in the order input, forget, candidate, output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lstm {
    /// The greatest magnitude of the cell state, if it has one.
    pub clip: Option<f32>,
    pub time_major: bool,
}

/// One gate's tensors.
#[derive(Clone, Copy)]
pub struct Gate<'a> {
    /// For the input, and for the hidden state.
    pub weights: [&'a Tensor; 2],
    pub bias: &'a Tensor,
}

#[derive(Clone, Copy, Debug)]
pub struct LstmSizes {
    /// The length of one time step's input.
    pub inputs: usize,
    pub cells: usize,
    pub batch: usize,
    pub steps: usize,
}

/// The scales of an integer LSTM. Gates are Q3.12 before their activations, and Q0.15 after.
#[derive(Clone, Copy, Debug)]
pub struct LstmScaling {
    /// Of the input, and of the hidden state.
    pub zero_points: [i32; 2],
    pub multipliers: [[Multiplier; 2]; GATES],
    pub update: CellUpdate<Multiplier>,
}

impl Lstm {
    pub const TYPES: &[DType] = &[DType::Int8, DType::Int16, DType::Float32];
    pub const HIDDEN: usize = 1;
    pub const CELL: usize = 2;
    const FIRST_GATE: usize = 3;

    pub fn gates(site: Site<'_>) -> [Gate<'_>; GATES] {
        std::array::from_fn(|gate| {
            let [forward, back, bias] =
                [0, 1, 2].map(|at| site.input(Self::FIRST_GATE + 3 * gate + at));
            Gate { weights: [forward, back], bias }
        })
    }

    pub fn sizes(&self, site: Site<'_>) -> Result<LstmSizes, Problem> {
        let [major, minor, inputs] = site.input(0).dimensions()?;
        let (steps, batch) = if self.time_major { (major, minor) } else { (minor, major) };
        let [cells, _] = site.input(Self::FIRST_GATE).dimensions()?;
        Ok(LstmSizes { inputs, cells, batch, steps })
    }

    pub fn scaling(&self, site: Site<'_>) -> Result<LstmScaling, Problem> {
        let values = [site.input(0), site.input(Self::HIDDEN)];
        let wide = values[0].dtype == DType::Int16;
        if wide {
            values.into_iter().try_for_each(|tensor| tensor.symmetric_scale().map(drop))?;
        }
        let affines = [values[0].affine()?, values[1].affine()?];
        let mut multipliers = [[Multiplier::from_real(0.0); 2]; GATES];
        for (multipliers, gate) in multipliers.iter_mut().zip(Self::gates(site)) {
            for (side, weights) in gate.weights.into_iter().enumerate() {
                let real = f64::from(affines[side].scale) * weights.symmetric_scale()? * 4096.0;
                multipliers[side] = weights.multiplier(real, if wide { 7 } else { 30 })?;
            }
        }
        let update = self.cell_update(site, affines[1])?;
        Ok(LstmScaling {
            zero_points: affines.map(|affine| affine.zero_point),
            multipliers,
            update,
        })
    }

    fn cell_update(
        &self,
        site: Site<'_>,
        hidden: Affine,
    ) -> Result<CellUpdate<Multiplier>, Problem> {
        let cell = site.input(Self::CELL);
        let scale = cell.symmetric_scale()?;
        let power = libm::round(libm::log2(scale));
        if (libm::log2(scale) - power).abs() >= 1e-3 || !(-30.0..=0.0).contains(&power) {
            let what =
                format!("the cell state's scale is {scale}, and must be a power of two up to 1");
            return Err(Problem::quantization(what).on(cell));
        }
        let to_q3_12 = power as i32 + 12;
        let shift = to_q3_12.min(0).unsigned_abs();
        let clip = self.clip.map(|clip| i32::from((f64::from(clip) / scale) as i16));
        let product = libm::exp2(-30.0);
        Ok(CellUpdate {
            to_memory: Multiplier::from_real(product / scale),
            to_hidden: site
                .input(Self::HIDDEN)
                .multiplier(product / f64::from(hidden.scale), 30)?,
            max: clip.unwrap_or(i16::MAX.into()),
            min: clip.map_or(i16::MIN.into(), |clip| -clip),
            factor: 3 << to_q3_12.max(0),
            half: 1 << shift >> 1,
            shift,
        })
    }
}

impl Rules for Lstm {
    fn inputs(&self) -> RangeInclusive<usize> {
        let count = Self::FIRST_GATE + 3 * GATES;
        count..=count
    }

    fn types(&self) -> &'static [DType] {
        Self::TYPES
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let LstmSizes { inputs, cells, batch, .. } = self.sizes(site)?;
        if inputs == 0 {
            return Err(Problem::malformed("its time steps are empty").on(site.input(0)));
        }
        for Gate { weights: [forward, back], bias } in Self::gates(site) {
            forward.expect_shape(&[cells, inputs])?;
            back.expect_shape(&[cells, cells])?;
            bias.expect_elements(cells)?;
        }
        for state in [Self::HIDDEN, Self::CELL].map(|index| site.input(index)) {
            state.expect_state().and(state.expect_elements(batch * cells))?;
        }
        Ok(vec![[&site.input(0).shape[..2], &[cells]].concat()])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (input, hidden) = (site.input(0), site.input(Self::HIDDEN));
        let (weight, bias, memory) = match input.dtype {
            DType::Int8 => (DType::Int8, DType::Int32, DType::Int16),
            DType::Int16 => (DType::Int8, DType::Int64, DType::Int16),
            _ => (DType::Float32, DType::Float32, DType::Float32),
        };
        let gate_check = |gate: &Gate<'_>| {
            gate.weights.iter().try_for_each(|weights| weights.expect_weights(weight))?;
            gate.bias.expect_type(&[bias])?;
            gate.bias.constant().map(drop)
        };
        let mut checks = vec![
            Self::gates(site).iter().try_for_each(gate_check),
            hidden.expect_type(&[input.dtype]),
            site.input(Self::CELL).expect_type(&[memory]),
            site.output(0).expect_like(hidden),
        ];
        if input.dtype != DType::Float32 && checks.iter().all(Result::is_ok) {
            checks.push(self.scaling(site).map(drop));
        }
        checks
    }
}
