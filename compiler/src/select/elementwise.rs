//! Picks the kernels that treat each element alike. They have no constants to pack, so the best
//! instruction set that has one takes the layer.

use std::rc::Rc;

use dunnock_core::{DType, Multiplier};
use dunnock_kernels::base::OutputRange;
use dunnock_kernels::tuned::zip::{Operation, Side, Terms};
use dunnock_kernels::{general, tuned};

use super::{dsp, helium};
use crate::target::{Isa, Target};
use crate::task::{Kernel, literal, variants};

literal!(general::elementwise::Lookup {});
literal!(general::movement::Transpose { rows, columns });
literal!(general::reduce::ChannelSums {});
literal!(general::reduce::WideChannelSums {});
literal!(tuned::helium::ChannelSums {});
literal!(tuned::helium::Lookup {});
literal!(tuned::helium::Transpose { rows, columns });
literal!(tuned::zip::Terms { zero_points, fine, multiplier, output });
variants!(tuned::zip::Operation);
variants!(tuned::zip::Side);

/// A kernel, with the cycles of each element and of each row.
pub struct Elementwise {
    pub kernel: Rc<dyn Kernel>,
    pub cycles: f64,
    pub per_row: f64,
}

impl Elementwise {
    fn new(kernel: impl Kernel, cycles: f64, per_row: f64) -> Self {
        Self { kernel: Rc::new(kernel), cycles, per_row }
    }

    /// The cycles of a row of `length`.
    pub fn row_cycles(&self, length: usize) -> f64 {
        self.per_row + self.cycles * length as f64
    }

    /// A table of bytes.
    pub fn lookup(target: &Target) -> Self {
        match target.isa {
            Isa::Helium => Self::new(tuned::helium::Lookup {}, 0.8, 0.0),
            _ => Self::new(general::elementwise::Lookup {}, 5.0, 0.0),
        }
    }

    /// The sums of an int8 or int16 image's channels, whose rows are pixels.
    pub fn channel_sums(dtype: DType, target: &Target) -> Self {
        match target.isa {
            _ if dtype == DType::Int16 => Self::new(general::reduce::WideChannelSums {}, 4.0, 0.0),
            Isa::Helium => Self::new(tuned::helium::ChannelSums {}, 0.9, 1.0),
            _ => Self::new(general::reduce::ChannelSums {}, 3.0, 0.0),
        }
    }

    /// The transposition of matrices of bytes, whose rows are those of the output.
    pub fn transpose(rows: usize, columns: usize, target: &Target) -> Self {
        match target.isa {
            Isa::Helium if columns <= tuned::helium::Transpose::MAX_COLUMNS => {
                Self::new(tuned::helium::Transpose { rows, columns }, 1.1, 12.0)
            }
            _ => Self::new(general::movement::Transpose { rows, columns }, 5.5, 30.0),
        }
    }

    /// Arithmetic on two quantized tensors, if the target has a loop that is exact for it.
    pub fn zip(spec: &ZipSpec, target: &Target) -> Option<Self> {
        match target.isa {
            Isa::Helium => helium::zip::layer(spec),
            Isa::Dsp => dsp::zip::layer(spec, target),
            _ => None,
        }
    }
}

/// A function of two quantized tensors.
#[derive(Clone, Copy, Debug)]
pub struct ZipSpec {
    pub operation: Operation,
    /// The bytes of a value.
    pub size: usize,
    pub sides: [Side; 2],
    /// The length of a row, if there are several.
    pub row: Option<usize>,
    pub zero_points: [i32; 2],
    /// From the right input to twice the left one's scale, where the operation needs a common one.
    pub fine: Multiplier,
    pub multiplier: Multiplier,
    pub output: OutputRange,
}

impl ZipSpec {
    /// The rescaling of one row of sums, less another.
    pub(super) fn of_sums(multiplier: Multiplier, output: OutputRange) -> Self {
        let (operation, sides, fine) =
            (Operation::Difference, [Side::Full; 2], Multiplier::from_real(0.5));
        Self { operation, size: 1, sides, row: None, zero_points: [0; 2], fine, multiplier, output }
    }

    /// `None` if the loops cannot rescale exactly.
    pub(super) fn terms(&self) -> Option<Terms> {
        let Self { zero_points, multiplier, output: OutputRange { zero_point, min, max }, .. } =
            *self;
        // The loops always shift. An input has low bits of zero, so just under a half halves it too.
        let fine = if self.fine == Multiplier::from_real(0.5) {
            Multiplier::from_bits(i32::MAX, -1)
        } else {
            self.fine
        };
        let shifts_right = |it: Multiplier| it.bits() >= 1 << 30 && (-23..0).contains(&it.shift());
        let has_zero_points = self.size > 1 && (zero_points, zero_point) != ([0; 2], 0);
        (shifts_right(fine) && shifts_right(multiplier) && !has_zero_points).then_some(Terms {
            zero_points,
            fine,
            multiplier,
            output: [zero_point, min, max],
        })
    }
}
