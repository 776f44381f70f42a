use crate::{Element, Fault, Mismatch, Quantization, TensorInfo};

/// A caller's buffer that has been checked against its [`TensorInfo`].
///
/// ```
/// use dunnock_core::{DType, Fault, TensorInfo, View};
///
/// const GRID: TensorInfo = TensorInfo::new("grid", DType::Int16, &[2, 3]);
/// assert_eq!(View::new(&GRID, &[1i16, 2, 3, 4, 5, 6])?.get(&[1, 0]), Some(4));
/// assert_eq!(View::new(&GRID, &[1i16, 2]).err(), Some(Fault::Buffer));
/// # Ok::<(), Fault>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct View<'a, T> {
    info: &'a TensorInfo<'a>,
    values: &'a [T],
}

/// A [`View`] that can be written to.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ViewMut<'a, T> {
    info: &'a TensorInfo<'a>,
    values: &'a mut [T],
}

const fn check<T: Element>(info: &TensorInfo<'_>, values: &[T]) -> Result<(), Mismatch> {
    match info.quantization {
        _ if info.dtype as u8 != T::DTYPE as u8 => {
            Err(Mismatch(Fault::Type, "the values are not of the descriptor's type"))
        }
        _ if info.elements() != values.len() => {
            Err(Mismatch(Fault::Buffer, "the number of values is not the product of the shape"))
        }
        Quantization::PerAxis { axis, channels }
            if axis >= info.shape.len() || info.shape[axis] != channels.len() =>
        {
            Err(Mismatch(
                Fault::Quantization,
                "the quantized axis is not as long as the list of scales",
            ))
        }
        _ => Ok(()),
    }
}

impl<'a, T: Element> View<'a, T> {
    /// Checks the type, the length and the count of per-axis maps.
    pub const fn new(info: &'a TensorInfo<'a>, values: &'a [T]) -> Result<Self, Fault> {
        Mismatch::unexplained(Self::explain_new(info, values))
    }

    #[doc(hidden)]
    pub const fn explain_new(info: &'a TensorInfo<'a>, values: &'a [T]) -> Result<Self, Mismatch> {
        match check(info, values) {
            Ok(()) => Ok(Self { info, values }),
            Err(mismatch) => Err(mismatch),
        }
    }

    /// The descriptor.
    pub const fn info(&self) -> &'a TensorInfo<'a> {
        self.info
    }

    /// The values, with the last axis varying fastest.
    pub const fn values(&self) -> &'a [T] {
        self.values
    }

    /// The value at one index for each axis.
    pub fn get(&self, position: &[usize]) -> Option<T> {
        if position.len() != self.info.shape.len() {
            return None;
        }
        let mut axes = position.iter().zip(self.info.shape);
        let flat = axes.try_fold(0usize, |flat, (&index, &length)| {
            (index < length).then(|| flat.wrapping_mul(length).wrapping_add(index))
        })?;
        self.values.get(flat).copied()
    }
}

impl<'a, T: Element> ViewMut<'a, T> {
    /// Checks the type, the length and the count of per-axis maps.
    pub fn new(info: &'a TensorInfo<'a>, values: &'a mut [T]) -> Result<Self, Fault> {
        check(info, values).map(|()| Self { info, values }).map_err(|Mismatch(fault, _)| fault)
    }

    /// The descriptor.
    pub const fn info(&self) -> &'a TensorInfo<'a> {
        self.info
    }

    /// The values, with the last axis varying fastest.
    pub const fn values_mut(&mut self) -> &mut [T] {
        self.values
    }

    /// The same tensor, for reading.
    pub const fn as_view(&self) -> View<'_, T> {
        View { info: self.info, values: self.values }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Affine, DType};

    const GRID: TensorInfo = TensorInfo::new("grid", DType::Int8, &[2, 2]);

    #[test]
    fn each_mismatch_has_its_own_fault() {
        assert_eq!(View::new(&GRID, &[0u8; 4]).err(), Some(Fault::Type));
        assert_eq!(ViewMut::new(&GRID, &mut [0i8; 5]).err(), Some(Fault::Buffer));
        let channels = &[Affine::new(1.0, 0); 3];
        let three_scales = GRID.quantized(Quantization::PerAxis { axis: 0, channels });
        assert_eq!(View::new(&three_scales, &[0i8; 4]).err(), Some(Fault::Quantization));
    }

    #[test]
    fn an_index_past_its_axis_does_not_spill_into_the_next() {
        let view = View::new(&GRID, &[1i8, 2, 3, 4]).unwrap();
        assert_eq!([view.get(&[0, 1]), view.get(&[0, 2]), view.get(&[0])], [Some(2), None, None]);
    }
}
