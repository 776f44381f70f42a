//! CONCATENATION and PACK.

use std::rc::Rc;

use dunnock_core::{Affine, DType};
use dunnock_kernels::base::MAX_INPUTS;
use dunnock_kernels::general::movement::Concatenate;

use super::{copy_cost, new_axis, passes_through, volume};
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::ops::elementwise::Mapping;
use crate::ops::{Activation, Check, Imported, Operator, Problem, Registration, Shape, Site};
use crate::task::{Cost, Task, View, literal};
use crate::tflite::FileOperator;

literal!(general::movement::Concatenate { inputs });

pub const OPERATORS: &[Registration] = &[
    Registration::new("CONCATENATION", Registration::ANY_TYPE, Join::concatenation)
        .inputs(1, Registration::MANY)
        .note("int8 and uint8 inputs may have scales of their own"),
    Registration::new("PACK", Registration::ANY_TYPE, Join::pack).inputs(1, Registration::MANY),
];

struct Join {
    axis: i32,
    /// Whether the inputs line up along a new axis.
    stacks: bool,
}

impl Join {
    fn concatenation(source: &FileOperator<'_>) -> Imported {
        let options = source.options(10)?;
        if Activation::read(options, 1)? != Activation::None {
            let remedy = "Make it a layer of its own, and convert again.";
            return Err(Problem::new("a fused activation is not supported", remedy));
        }
        Ok(Rc::new(Self { axis: options.get(0)?, stacks: false }))
    }

    fn pack(source: &FileOperator<'_>) -> Imported {
        let options = source.options(59)?;
        let (stated, inputs) = (options.get::<i32>(0)?, source.inputs.len());
        if usize::try_from(stated) != Ok(inputs) {
            let what = format!("its options ask for {stated} inputs, and it has {inputs}");
            return Err(Problem::malformed(what));
        }
        Ok(Rc::new(Self { axis: options.get(1)?, stacks: true }))
    }

    fn axis(&self, site: Site<'_>) -> Result<usize, Problem> {
        let (first, axis) = (site.input(0), self.axis.into());
        if self.stacks { new_axis(first, axis) } else { first.axis(axis) }
    }

    /// The quantization of `input` and of the output, if the values have to change between them.
    fn rescaling(&self, input: &Tensor, output: &Tensor) -> Result<Option<[Affine; 2]>, Problem> {
        let bytes = matches!(output.dtype, DType::Int8 | DType::Uint8);
        if self.stacks
            || !bytes
            || input.elements() == 0
            || input.quantization == output.quantization
        {
            return Ok(None);
        }
        Ok(Some([input.affine()?, output.affine()?]))
    }
}

impl Operator for Join {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (first, axis) = (site.input(0), self.axis(site)?);
        let split = |tensor: &Tensor| {
            let mut others = tensor.shape.clone();
            let length = if self.stacks { 1 } else { others.remove(axis) };
            (others, length)
        };
        let (mut shape, mut total) = (split(first).0, 0usize);
        for input in site.inputs() {
            input.expect_rank(first.rank())?;
            let (others, length) = split(input);
            if others != shape {
                let what =
                    format!("its shape {:?} does not line up with {:?}", input.shape, first.shape);
                return Err(Problem::malformed(what).on(input));
            }
            total = total.saturating_add(length);
        }
        shape.insert(axis, total);
        Ok(vec![shape])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let inputs = site.inputs().map(|input| {
            input.expect_type(&[site.input(0).dtype])?;
            self.rescaling(input, site.output(0)).map(drop)
        });
        inputs.chain(passes_through(site, 0)).collect()
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let output = site.output(0);
        let mut parts = Vec::new();
        for input in site.inputs() {
            let mut part = lowering.view(input);
            if let Some(scales) = self.rescaling(input, output)? {
                let rescaled = lowering.temporary(part.bytes, 1);
                let mut mapping = Mapping { lowering, input: part, output: rescaled };
                mapping.tabulate(|byte| rescale(byte, input.dtype, scales));
                part = rescaled;
            }
            parts.push(part);
        }
        match parts.iter().find(|part| part.bytes == output.bytes()) {
            Some(&only) => lowering.alias(output, only),
            None => {
                let (rows, output) =
                    (volume(&output.shape[..self.axis(site)?]), lowering.view(output));
                lowering.concatenate(&parts, rows, output);
            }
        }
        Ok(())
    }
}

/// The output for an input byte. TFLM does not rescale; this is the rounding of LiteRT's uint8
/// concatenation.
fn rescale(byte: u8, dtype: DType, [from, to]: [Affine; 2]) -> u8 {
    let scale = from.scale * (1.0 / to.scale);
    let offset = -from.zero_point as f32 * scale;
    let (min, max) = dtype.integer_range().unwrap_or_default();
    let value = if dtype == DType::Int8 { f32::from(byte as i8) } else { f32::from(byte) };
    let rounded = libm::roundf(value * scale + offset) as i64;
    rounded.saturating_add(to.zero_point.into()).clamp(min, max) as u8
}

impl Lowering {
    /// Makes each of the `rows` rows of `output` from one row of each part in turn.
    pub fn concatenate(&mut self, parts: &[View], rows: usize, output: View) {
        let mut parts: Vec<_> = parts.iter().copied().filter(|part| part.bytes > 0).collect();
        if rows == 1 {
            let mut offset = 0;
            for part in parts {
                self.copy(part, output.part(offset, part.bytes));
                offset += part.bytes;
            }
            return;
        }
        while parts.len() > MAX_INPUTS {
            let join = |group: &[View]| match group {
                [only] => *only,
                _ => {
                    let joined = self.temporary(group.iter().map(|part| part.bytes).sum(), 1);
                    self.concatenate(group, rows, joined);
                    joined
                }
            };
            parts = parts.chunks(MAX_INPUTS).map(join).collect();
        }
        let per_row = parts.iter().map(|part| copy_cost(1, part.bytes / rows).per_unit).sum();
        let cost = Cost { per_band: 80.0 * parts.len() as f64, ..Cost::per_unit(per_row) };
        let mut task = Task::new(Concatenate { inputs: parts.len() }, rows, cost);
        task.inputs.extend(parts.iter().map(|part| part.linear(part.bytes / rows)));
        self.push(task.write(output.linear(output.bytes / rows)));
    }
}
