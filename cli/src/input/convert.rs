//! Turns a file's numbers into a tensor's bytes.

use anyhow::{Result, bail};
use clap::ValueEnum;
use dunnock_core::{Affine, TensorInfo};

use super::array::{Encoding, Number};
use crate::text::affine;

/// What the numbers for a quantized input stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Values {
    /// Real values, to be quantized with the input's scale and zero point
    Real,
    /// The input's own integers
    Quantized,
}

/// What is known about a file's numbers.
#[derive(Clone, Copy)]
pub enum Meaning {
    Stated(Values),
    /// The type of an array suggests it.
    Likely(Values),
    /// Text has no types.
    Unknown,
}

pub fn to_bytes(
    numbers: impl ExactSizeIterator<Item = Number> + Clone,
    meaning: Meaning,
    tensor: &TensorInfo,
    notes: &mut Vec<String>,
) -> Result<Vec<u8>> {
    let (encoding, dtype) = (Encoding::of(tensor.dtype)?, tensor.dtype);
    let find = |is_wrong: &dyn Fn(Number) -> bool| {
        let (index, number) = numbers.clone().enumerate().find(|&(_, number)| is_wrong(number))?;
        let (sample, value) = (index / tensor.elements(), index % tensor.elements());
        Some(format!("value {value} of sample {sample} is {number}"))
    };
    let misfit = find(&|number| !encoding.holds(number));
    let as_they_are = |advice: &str| match &misfit {
        Some(misfit) => bail!("{misfit}, which {dtype} cannot hold{advice}"),
        None => Ok(encoding.encode(numbers.clone())),
    };
    let Some(affine) = affine(tensor) else { return as_they_are("") };

    let (least, greatest) = dtype.integer_range().unwrap_or_default();
    let [low, high] = [least, greatest].map(|end| affine.dequantize(end as i32));
    let unclipped = numbers.clone().map(|number| i64::from(affine.quantize(number.real() as f32)));
    let clipped = unclipped.clone().filter(|value| !(least..=greatest).contains(value)).count();
    let quantized = unclipped.map(|value| Number::Integer(value.clamp(least, greatest).into()));
    let quantized = encoding.encode(quantized);

    let whole = numbers.clone().all(|number| number.whole().is_some());
    let (could_be_real, could_be_quantized) = (!whole || clipped == 0, misfit.is_none());
    let values = match (meaning, could_be_real, could_be_quantized) {
        (Meaning::Stated(values), ..) | (Meaning::Likely(values @ Values::Quantized), ..) => values,
        (Meaning::Likely(_), true, _) | (Meaning::Likely(_), _, false) => Values::Real,
        (Meaning::Unknown, true, false) => Values::Real,
        (Meaning::Unknown, _, false) | (Meaning::Unknown, false, true) => Values::Quantized,
        _ if as_they_are("")? == quantized => Values::Real,
        _ => bail!(
            "its numbers are all whole, so they could be real values or the input's own {dtype} \
             integers; say which with `--values real` or `--values quantized`"
        ),
    };
    if values == Values::Quantized {
        let advice = format!("; for real values, from {low} to {high}, add `--values real`");
        let bytes = as_they_are(&advice)?;
        if !matches!(meaning, Meaning::Stated(_)) {
            notes.push(format!(
                "took the whole numbers as {dtype} values that are already quantized; \
                 `--values real` changes that"
            ));
        }
        return Ok(bytes);
    }

    if let Some(misfit) = find(&|number| !number.real().is_finite()) {
        bail!("{misfit}, which cannot be quantized");
    }
    let Affine { scale, zero_point } = affine;
    notes
        .push(format!("quantized real values to {dtype} (scale {scale}, zero point {zero_point})"));
    if clipped > 0 {
        let count = numbers.len();
        notes.push(format!(
            "clipped {clipped} of {count} values to the input's range, {low} to {high}"
        ));
    }
    Ok(quantized)
}

#[cfg(test)]
mod tests {
    use dunnock_core::{DType, Quantization};

    use super::*;

    /// Converts for an int8 tensor that spans -32 to 31.75.
    fn convert(reals: [f64; 2], meaning: Meaning) -> Result<Vec<i8>, String> {
        let quarters = Quantization::PerTensor(Affine::new(0.25, 0));
        let tensor = TensorInfo::new("x", DType::Int8, &[2]).quantized(quarters);
        let bytes =
            to_bytes(reals.into_iter().map(Number::Real), meaning, &tensor, &mut Vec::new());
        Ok(bytes.map_err(|error| error.to_string())?.into_iter().map(u8::cast_signed).collect())
    }

    #[test]
    fn text_is_read_the_only_way_that_it_fits() {
        assert_eq!(convert([0.5, 99.0], Meaning::Unknown), Ok(vec![2, 127]));
        assert_eq!(convert([1.0, 99.0], Meaning::Unknown), Ok(vec![1, 99]));
        assert_eq!(convert([0.0, 0.0], Meaning::Unknown), Ok(vec![0, 0]));
    }

    #[test]
    fn whole_numbers_that_fit_both_ways_need_the_option() {
        assert!(convert([1.0, 2.0], Meaning::Unknown).unwrap_err().contains("--values real"));
        assert_eq!(convert([1.0, 2.0], Meaning::Stated(Values::Real)), Ok(vec![4, 8]));
        assert_eq!(convert([1.0, 2.0], Meaning::Stated(Values::Quantized)), Ok(vec![1, 2]));
    }

    #[test]
    fn a_float_array_is_real_unless_it_looks_quantized() {
        assert_eq!(convert([1.0, 2.0], Meaning::Likely(Values::Real)), Ok(vec![4, 8]));
        assert!(convert([1.0, 99.0], Meaning::Likely(Values::Real)).is_err());
    }

    #[test]
    fn values_that_fit_no_way_are_named() {
        let message = convert([1.0, 200.0], Meaning::Unknown).unwrap_err();
        assert!(message.contains("value 1 of sample 0 is 200"), "{message}");
        assert!(convert([0.5, f64::NAN], Meaning::Unknown).unwrap_err().contains("NaN"));
    }
}
