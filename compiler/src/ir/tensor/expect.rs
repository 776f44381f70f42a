//! The checks that operators make of a tensor's type, shape and contents.

use bytemuck::Pod;
use dunnock_core::DType;

use super::Tensor;
use crate::base::Problem;
use crate::ir::Check;

impl Tensor {
    pub fn expect_type(&self, types: &[DType]) -> Check {
        if types.contains(&self.dtype) {
            return Ok(());
        }
        let names: Vec<_> = types.iter().map(|dtype| dtype.name()).collect();
        let list = match names.split_last() {
            Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
            _ => names.concat(),
        };
        let what = format!("it is {}, where the operator takes {list}", self.dtype);
        let problem = match self.dtype {
            DType::Uint8 if !self.quantization.is_empty() => Problem::quantization(
                what + "; arithmetic in uint8 is TensorFlow 1's old quantization scheme",
            ),
            _ => Problem::new(what, format!("Cast it to {list}, and convert the model again.")),
        };
        Err(problem.on(self))
    }

    pub fn expect_rank(&self, rank: usize) -> Check {
        if self.rank() == rank {
            return Ok(());
        }
        let what = format!("its shape is {:?}, where the operator takes {rank} axes", self.shape);
        Err(Problem::malformed(what).on(self))
    }

    /// The lengths of a tensor with `N` axes.
    pub fn dimensions<const N: usize>(&self) -> Result<[usize; N], Problem> {
        self.expect_rank(N).map(|()| std::array::from_fn(|axis| self.shape[axis]))
    }

    pub fn expect_shape(&self, shape: &[usize]) -> Check {
        if self.shape == shape {
            return Ok(());
        }
        let what = format!("its shape is {:?}, where the operator takes {shape:?}", self.shape);
        Err(Problem::malformed(what).on(self))
    }

    /// Constant weights of one type.
    pub fn expect_weights(&self, dtype: DType) -> Check {
        self.expect_type(&[dtype])?;
        self.constant().map(drop)
    }

    pub fn expect_elements(&self, count: usize) -> Check {
        if self.elements() == count {
            return Ok(());
        }
        let what = format!("it has {} elements, where the operator takes {count}", self.elements());
        Err(Problem::malformed(what).on(self))
    }

    pub fn expect_state(&self) -> Check {
        if self.is_state() {
            Ok(())
        } else {
            Err(Problem::malformed("it is not a variable").on(self))
        }
    }

    pub fn expect_axis(&self, axis: usize) -> Check {
        self.axis(axis.try_into().unwrap_or(i64::MAX)).map(drop)
    }

    /// An axis of this tensor, which may be counted from the end.
    pub fn axis(&self, axis: i64) -> Result<usize, Problem> {
        let rank = self.rank() as i64;
        if (-rank..rank).contains(&axis) {
            return Ok(axis.rem_euclid(rank) as usize);
        }
        Err(Problem::malformed(format!("its shape {:?} has no axis {axis}", self.shape)).on(self))
    }

    /// The bytes of a tensor that must be known at build time.
    pub fn constant(&self) -> Result<&[u8], Problem> {
        match self.data() {
            Some(bytes) => Ok(bytes),
            None => Err(Problem::new(
                "its values are only known at run time, and the operator needs them at build time",
                "Give the model fixed shapes and parameters, and convert it again.",
            )
            .on(self)),
        }
    }

    /// The values of a constant whose type has been checked to be `T`.
    pub fn values<T: Pod>(&self) -> Result<Vec<T>, Problem> {
        Ok(self
            .constant()?
            .chunks_exact(size_of::<T>())
            .map(bytemuck::pod_read_unaligned)
            .collect())
    }

    /// The values of an integer constant, such as a shape or a list of axes.
    pub fn integers(&self) -> Result<Vec<i64>, Problem> {
        fn widen<T: Pod + Into<i64>>(tensor: &Tensor) -> Result<Vec<i64>, Problem> {
            Ok(tensor.values::<T>()?.into_iter().map(T::into).collect())
        }
        self.expect_type(&[DType::Int8, DType::Int16, DType::Int32, DType::Int64])?;
        match self.dtype {
            DType::Int8 => widen::<i8>(self),
            DType::Int16 => widen::<i16>(self),
            DType::Int32 => widen::<i32>(self),
            _ => self.values(),
        }
    }
}
