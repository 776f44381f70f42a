//! The operators that combine elements along axes or under a window.

pub mod axes;
mod folding;
pub mod pool;
pub mod scan;

use crate::task::{Literal, literal};

literal!(general::reduce::Reduce<T, S: Literal, F: Literal> { grid, missing, start, fold, ..types });
literal!(general::reduce::ArgBest<T, O> { length, stride, greatest, ..types });
literal!(general::reduce::RunningSum<T> { length, stride, exclusive, reverse, ..types });
literal!(general::reduce::Top<T> { length, count, ..types });
literal!(general::reduce::Shrink { zero_point, bits, right, output_zero_point });
literal!(general::reduce::Sum {});
literal!(general::reduce::Product {});
literal!(general::reduce::Greatest {});
literal!(general::reduce::Least {});
literal!(general::reduce::Average { count });
literal!(general::reduce::QuantizedProduct { zero_point, multiplier, output });
