//! Turns a file's numbers into a tensor's bytes, and those into real values.

use anyhow::{Result, bail};
use dunnock_compiler::tooling::Port;
use dunnock_core::{Affine, DType};

use super::array::{Encoding, Number};

/// What a file's numbers stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// Real values, which a quantized tensor's scale and zero point turn into its integers.
    Real,
    /// The tensor's own integers.
    Quantized,
    /// Levels from 0 for black to 255 for white.
    Pixels,
}

impl Values {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        match text {
            "real" => Ok(Self::Real),
            "quantized" => Ok(Self::Quantized),
            "pixels" => Ok(Self::Pixels),
            _ => Err("write real, quantized or pixels"),
        }
    }
}

/// Numbers that can be gone through more than once.
pub trait Numbers: ExactSizeIterator<Item = Number> + Clone {}

impl<T: ExactSizeIterator<Item = Number> + Clone> Numbers for T {}

/// The real values of the least and the greatest integer.
pub fn real_range((dtype, affine): (DType, Affine)) -> (f32, f32) {
    let (least, greatest) = dtype.integer_range().unwrap_or_default();
    (affine.dequantize(least as i32), affine.dequantize(greatest as i32))
}

/// The integers of a port, or those that the model turns its floats into.
pub fn steps(port: &Port) -> Option<(DType, Affine)> {
    port.quantization.map(|affine| (port.dtype, affine)).or(port.quantized_as)
}

/// Names the first number that `is_wrong`.
pub fn find(
    numbers: impl Numbers,
    port: &Port,
    is_wrong: impl Fn(Number) -> bool,
) -> Option<String> {
    let (index, number) = numbers.enumerate().find(|&(_, number)| is_wrong(number))?;
    let elements: usize = port.shape.iter().product();
    Some(format!("value {} of sample {} is {number}", index % elements, index / elements))
}

/// The bytes of the port's own values.
pub fn unchanged(numbers: impl Numbers, port: &Port) -> Result<Vec<u8>> {
    let encoding = Encoding::of(port.dtype)?;
    match find(numbers.clone(), port, |number| !encoding.holds(number)) {
        Some(misfit) => bail!("{misfit}, which {} cannot hold", port.dtype),
        None => Ok(encoding.encode(numbers)),
    }
}

/// The bytes that stand for real values.
pub fn from_real(numbers: impl Numbers, port: &Port) -> Result<Vec<u8>> {
    let Some(affine) = port.quantization else { return unchanged(numbers, port) };
    if let Some(misfit) = find(numbers.clone(), port, |number| !number.real().is_finite()) {
        bail!("{misfit}, which cannot be quantized");
    }
    let (least, greatest) = port.dtype.integer_range().unwrap_or_default();
    let quantize = |number: Number| i64::from(affine.quantize(number.real() as f32));
    let integers =
        numbers.map(|number| Number::Integer(quantize(number).clamp(least, greatest).into()));
    Ok(Encoding::of(port.dtype)?.encode(integers))
}

/// Says how many real values lie more than a step outside the port's range, if any do.
pub fn clipping(numbers: impl Numbers, port: &Port) -> Option<String> {
    let steps = steps(port)?;
    let ((low, high), step, count) = (real_range(steps), steps.1.scale, numbers.len());
    let is_clipped = |real: f32| real < low - step || real > high + step;
    let clipped = numbers.filter(|number| is_clipped(number.real() as f32)).count();
    (clipped > 0).then(|| format!("{clipped} of {count} values to the range {low} to {high}"))
}

/// The bytes of whole numbers for a quantized port. Their size is no sign of what they stand for, so
/// this asks, unless it makes no difference. `scope` is the `NAME=` for the option.
pub fn from_whole(numbers: impl Numbers, port: &Port, scope: &str) -> Result<Vec<u8>> {
    let (own, dtype) = (unchanged(numbers.clone(), port).ok(), port.dtype);
    let real = from_real(numbers.clone(), port)?;
    if own.as_ref() == Some(&real) {
        return Ok(real);
    }
    let clips = clipping(numbers.clone(), port).map(|text| format!(", which clips {text}"));
    let choices = [
        Some(format!("real` for real values{}", clips.unwrap_or_default())),
        own.map(|_| format!("quantized` for {dtype} values that are already quantized")),
        { numbers }.all(is_pixel).then(|| "pixels` for a picture's levels, from 0 to 255".into()),
    ];
    let choices = choices.iter().flatten().map(|choice| format!("\n  `--values {scope}{choice}"));
    bail!("its numbers are all whole, so say what they stand for:{}", String::from_iter(choices))
}

pub fn is_pixel(number: Number) -> bool {
    (0.0..=255.0).contains(&number.real())
}

/// Whether any real value is one that the port's integers cannot stand for.
pub fn lies_between_steps(mut numbers: impl Numbers, port: &Port) -> bool {
    let Some((_, affine)) = steps(port) else { return false };
    // Text with few decimals is a little off too.
    let is_off = |steps: f64| (steps - steps.round()).abs() > 0.05;
    numbers.any(|number| is_off(number.real() / f64::from(affine.scale)))
}

/// What the bytes of a port stand for.
pub fn reals(port: &Port, bytes: &[u8]) -> Result<Vec<f64>> {
    let Affine { scale, zero_point } = port.quantization.unwrap_or(Affine::new(1.0, 0));
    Ok(Encoding::of(port.dtype)?
        .decode(bytes)
        .map(|it| (it.real() - f64::from(zero_point)) * f64::from(scale))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::super::names::tests::port;
    use super::*;

    /// An int8 port that spans -32 to 31.75.
    fn quarters() -> Port {
        Port { quantization: Some(Affine::new(0.25, 0)), ..port("x", DType::Int8, &[2]) }
    }

    fn reals(values: [f64; 2]) -> impl Numbers {
        values.into_iter().map(Number::Real)
    }

    #[test]
    fn whole_numbers_get_the_choices_that_work() {
        let choices = |values| {
            let message = from_whole(reals(values), &quarters(), "x=").unwrap_err().to_string();
            ["real", "quantized", "pixels"]
                .map(|kind| message.contains(&format!("--values x={kind}")))
        };
        assert_eq!(choices([1.0, 99.0]), [true, true, true]);
        assert_eq!(choices([-1.0, 2.0]), [true, true, false]);
        assert_eq!(choices([1.0, 200.0]), [true, false, true]);
        assert_eq!(choices([1.0, 300.0]), [true, false, false]);
    }

    #[test]
    fn whole_numbers_that_read_the_same_either_way_need_no_choice() {
        assert_eq!(from_whole(reals([0.0, 0.0]), &quarters(), "").unwrap(), [0, 0]);
    }

    #[test]
    fn real_values_are_clipped_and_counted() {
        assert_eq!(from_real(reals([0.5, 99.0]), &quarters()).unwrap(), [2, 127]);
        assert!(clipping(reals([0.5, 99.0]), &quarters()).unwrap().starts_with("1 of 2 values"));
    }

    #[test]
    fn values_that_do_not_fit_are_named() {
        let message = unchanged(reals([1.0, 200.0]), &quarters()).unwrap_err().to_string();
        assert!(message.contains("value 1 of sample 0 is 200"), "{message}");
        assert!(
            from_real(reals([0.5, f64::NAN]), &quarters()).unwrap_err().to_string().contains("NaN")
        );
    }
}
