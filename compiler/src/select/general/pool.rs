//! The general pools.

use std::rc::Rc;

use dunnock_kernels::base::Window;
use dunnock_kernels::general::elementwise::{Clamped, Integer};
use dunnock_kernels::general::reduce::{self, Greatest, Pool, RootMeanSquare, Sum};

use super::bare;
use crate::ir::reduce::Pooling;
use crate::select::{Candidate, PoolSpec, Units, WidePoolSpec, WideRange};
use crate::task::{Function, Literal, Scalar, literal};

literal!(general::reduce::Pool<T: Literal, S: Literal, F: Literal> { window, channels, start, pooling });
literal!(general::reduce::RootMeanSquare {});

pub fn int8(&PoolSpec { window, channels, average, min, max }: &PoolSpec) -> Candidate {
    Image { window, channels }.of_integers(average, (min as i8, max as i8))
}

pub fn wide(&WidePoolSpec { window, channels, pooling, range }: &WidePoolSpec) -> Candidate {
    let image = Image { window, channels };
    match (range, pooling) {
        (WideRange::Int16(min, max), _) => {
            image.of_integers(pooling == Pooling::Average, (min, max))
        }
        (WideRange::Float32(min, max), Pooling::Average) => {
            image.candidate(Sum {}, 0.0f32, (min, max))
        }
        (WideRange::Float32(min, max), Pooling::Max) => {
            image.candidate(Greatest {}, f32::MIN, (min, max))
        }
        (WideRange::Float32(min, max), Pooling::L2) => {
            image.candidate(RootMeanSquare {}, 0.0, (min, max))
        }
    }
}

#[derive(Clone, Copy)]
struct Image {
    window: Window,
    channels: usize,
}

impl Image {
    fn of_integers<T: Scalar + Integer + Literal>(self, average: bool, range: (T, T)) -> Candidate {
        if average {
            self.candidate(Sum {}, 0, range)
        } else {
            self.candidate(Greatest {}, T::LEAST, range)
        }
    }

    fn candidate<T, S, F>(self, function: F, start: S, (min, max): (T, T)) -> Candidate
    where
        T: Scalar + PartialOrd + Literal,
        S: Scalar + Literal,
        F: reduce::Pooling<T, S> + Function,
    {
        let Self { window, channels } = self;
        let kernel = Pool { window, channels, start, pooling: Clamped { function, min, max } };
        let [rows, columns] = [window.rows, window.columns].map(|axis| axis.filter.min(axis.input));
        let (fours, rest) =
            if size_of::<T>() == 2 { (channels / 4, channels % 4) } else { (0, channels) };
        let cycles = (60
            + fours * (50 + rows * (12 + 22 * columns))
            + rest * (20 + rows * (10 + 8 * columns))) as f64;
        bare(Rc::new(kernel), Units::Pixels, cycles)
    }
}
