//! The operators that cost nothing, because the output is the input's bytes.

use std::rc::Rc;

use dunnock_core::DType;

use super::movement::{integer, new_axis};
use super::{Check, Imported, Operator, Problem, Registration, Shape, Site};
use crate::base::limits;
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::tflite::FileOperator;

const ANY: &[DType] = Registration::ANY_TYPE;

pub const OPERATORS: &[Registration] = &[
    Registration::new("RESHAPE", ANY, |source| Reshape::import(source, 17, Reshape::To))
        .inputs(1, 2),
    Registration::new("SQUEEZE", ANY, |source| Reshape::import(source, 30, Reshape::Squeeze)),
    Registration::new("EXPAND_DIMS", ANY, |_| Ok(Rc::new(Reshape::Expand))).inputs(2, 2),
    Registration::new("BITCAST", ANY, |_| Ok(Rc::new(Bitcast))).note("Not to bool"),
];

pub enum Reshape {
    /// To the shape in input 1. Old files have it as this option, or only as the output's shape.
    To(Vec<i64>),
    /// Without these axes of length one, or without all such axes if none is named.
    Squeeze(Vec<i64>),
    /// With an axis of length one where input 1 says.
    Expand,
}

impl Reshape {
    fn import(source: &FileOperator<'_>, kind: u8, variant: fn(Vec<i64>) -> Self) -> Imported {
        let numbers = source.options(kind)?.numbers::<i32>(0)?;
        limits::check(numbers.len(), limits::RANK, "axes")?;
        Ok(Rc::new(variant(numbers.map(i64::from).collect())))
    }
}

fn squeezed(input: &Tensor, named: &[i64]) -> Result<Shape, Problem> {
    let axes: Vec<_> = named.iter().map(|&axis| input.axis(axis)).collect::<Result<_, _>>()?;
    if let Some(axis) = axes.iter().find(|&&axis| input.shape[axis] != 1) {
        let what = format!("axis {axis} of its shape {:?} is not 1 long", input.shape);
        return Err(Problem::malformed(what).on(input));
    }
    let stays =
        |axis: &usize| if axes.is_empty() { input.shape[*axis] != 1 } else { !axes.contains(axis) };
    Ok((0..input.rank()).filter(stays).map(|axis| input.shape[axis]).collect())
}

fn reshaped(site: Site<'_>, option: &[i64]) -> Result<Shape, Problem> {
    let (input, output) = (site.input(0), site.output(0));
    let wanted = match site.optional(1) {
        Some(shape) if shape.rank() == 1 => shape.integers()?,
        _ if !option.is_empty() && option != [0] => option.to_vec(),
        _ => output.shape.iter().map(|&length| length as i64).collect(),
    };
    limits::check(wanted.len(), limits::RANK, "axes")?;
    let given = wanted.iter().filter_map(|&length| usize::try_from(length).ok());
    let known = given.fold(1, usize::saturating_mul);
    let rest = input.elements().checked_div(known).unwrap_or(0);
    let unknown: Vec<_> = wanted.iter().filter(|&&length| length < 0).collect();
    let count = if unknown.is_empty() { known } else { known * rest };
    if !matches!(unknown[..], [] | [-1]) || count != input.elements() {
        let elements = input.elements();
        let what = format!("its {elements} elements do not fit the shape {wanted:?} of {count}");
        return Err(Problem::malformed(what).on(input));
    }
    Ok(wanted.iter().map(|&length| usize::try_from(length).unwrap_or(rest)).collect())
}

impl Operator for Reshape {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let input = site.input(0);
        Ok(vec![match self {
            Self::To(option) => reshaped(site, option)?,
            Self::Squeeze(axes) => squeezed(input, axes)?,
            Self::Expand => {
                let (before, after) =
                    input.shape.split_at(new_axis(input, integer(site.input(1))?)?);
                [before, &[1], after].concat()
            }
        }])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        vec![site.output(0).expect_type(&[site.input(0).dtype])]
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let input = lowering.view(site.input(0));
        lowering.alias(site.output(0), input);
        Ok(())
    }
}

/// Reads the same bytes as another type. A last axis holds the parts of the wider one.
struct Bitcast;

impl Operator for Bitcast {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (input, to) = (site.input(0), site.output(0).dtype);
        let mut shape = input.shape.clone();
        let (from_bits, to_bits) = (input.dtype.bits(), to.bits());
        if from_bits > to_bits {
            shape.push(from_bits / to_bits);
        } else if from_bits < to_bits && shape.pop() != Some(to_bits / from_bits) {
            let (parts, shape) = (to_bits / from_bits, &input.shape);
            let what = format!("its shape {shape:?} does not end in the {parts} parts of one {to}");
            return Err(Problem::malformed(what).on(input));
        }
        Ok(vec![shape])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        // Most bytes are no bool.
        let types: Vec<_> = ANY.iter().copied().filter(|&dtype| dtype != DType::Bool).collect();
        vec![site.output(0).expect_type(&types)]
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let input = lowering.view(site.input(0));
        lowering.alias(site.output(0), input);
        Ok(())
    }
}
