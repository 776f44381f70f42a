//! How the elementwise kernels are printed.

use crate::task::{Literal, literal};

literal!(general::elementwise::Grid { lengths });
literal!(general::elementwise::Map<I, O, F: Literal> { function, ..types });
literal!(general::elementwise::Zip<T, O, F: Literal> { grid, missing, function, ..types });
literal!(general::elementwise::Select<T> { grid, missing, ..types });
literal!(general::elementwise::Repeated<T, F: Literal> { function, ..types });
literal!(general::elementwise::LookupFrom { least });

literal!(general::elementwise::Clamped<T: Literal, F: Literal> { function, min, max });
literal!(general::elementwise::Compare { less, equal, greater });
literal!(general::elementwise::LeakyRelu { alpha });
literal!(cast::Convert {});
literal!(cast::ToFlag { zero });

literal!(general::elementwise::Quantize { output });
literal!(general::elementwise::QuantizeByte { exact, inverse });
literal!(general::elementwise::Dequantize { input });
literal!(general::elementwise::Rescale { zero_point, multiplier, output });
literal!(general::elementwise::LongRescale { rescale });
literal!(general::elementwise::WideRescale { multiplier, zero_point });
literal!(general::elementwise::Magnitude { rescale });
literal!(general::elementwise::QuantizedLeakyRelu { rescale, slope, sign });
literal!(general::elementwise::MapFromZero<F: Literal> { function });
literal!(general::elementwise::QuantizedSqrt { input, output });
literal!(general::elementwise::QuantizedRsqrt { zero_points, multiplier });
literal!(general::elementwise::Logistic16 { multiplier, shift });
literal!(general::elementwise::Tanh16 { multiplier, shift });

literal!(general::elementwise::InputScale { zero_point, multiplier });
literal!(general::elementwise::CommonScale<F: Literal> { shift, inputs, function });
literal!(general::elementwise::Requantized<F: Literal> { function, multiplier, output });
literal!(general::elementwise::ScaledCompare { zero_points, factors, compare });
literal!(general::elementwise::Product { zero_points });
literal!(general::elementwise::Quotient { zero_points, multiplier, output });
literal!(general::elementwise::QuantizedPrelu { zero_points, positive, negative, output });
literal!(general::elementwise::LinearSum { slopes, offset, shift });
literal!(general::elementwise::ShortProduct { zero_points, high, low, offset, shift });
literal!(general::elementwise::ShortScale { zero_point, high, low, rounding, shift });
literal!(general::elementwise::CoarseLeft<F: Literal> { zero_point, fine, function, output });
literal!(general::elementwise::CoarseRight<F: Literal> { reversed });
literal!(general::elementwise::WideProduct { output });

macro_rules! without_fields {
    ($($name:ident)*) => {$(literal!(general::elementwise::$name {});)*};
}

without_fields! {
    Abs Add Ceil Cos Divide Elu Erf Exp Floor FloorDivide FloorModulo Gelu GeluByTanh HardSwish Identity
    Interpolate Log Logistic Maximum Minimum Multiply Negate Power Prelu Round Rsqrt Sin Sqrt
    Square SquaredDifference Subtract Tanh
}
