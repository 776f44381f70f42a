//! The steps of audio front ends, and Fourier transforms.

use std::ops::RangeInclusive;

use dunnock_core::DType::{self, Bool, Complex64, Float32, Int16, Int32, Uint32, Uint64};
use dunnock_kernels::signal::NoiseReduction;
use dunnock_kernels::signal::layers::Queue;

use super::{Check, Rules, Shape, Site, Tensor};
use crate::audio::{Bank, FrontEnd, LONGEST, is_fft_length};
use crate::base::Problem;

/// One that has state takes that as its last input.
#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    /// Input 1 has the weights.
    Window {
        shift: u32,
    },
    /// Output 1 is the shift.
    AutoScale,
    /// Along the last axis, with real and imaginary parts in turn.
    Rfft {
        length: usize,
    },
    Irfft {
        length: usize,
    },
    /// Along the last two axes.
    Rfft2d {
        lengths: [usize; 2],
    },
    Energy {
        start: usize,
        end: usize,
    },
    /// Inputs 1 to 5 are the falling and the rising weights, and each band's first bin, first weight and width.
    FilterBank {
        channels: usize,
    },
    /// Input 1 is the shift to undo.
    SquareRoot,
    /// Output 1 is the estimate of the noise.
    Subtraction(NoiseReduction),
    /// Inputs 1 and 2 are the noise and the table.
    Pcan {
        shift: u32,
    },
    Log {
        correction: u32,
        scale: u32,
    },
    /// With the shape of output 0. If it `reports`, output 1 is whether every frame was whole.
    Queue {
        queue: Queue,
        shape: Shape,
        reports: bool,
    },
    OverlapAdd {
        step: usize,
    },
    Magnitude,
    /// The real parts, or the imaginary ones.
    Part {
        imaginary: bool,
    },
    /// One frame's features, from that and the two samples before it.
    FrontEnd(FrontEnd),
}

impl Signal {
    /// The entries of PCAN's table.
    const GAINS: usize = 125;

    /// The types of the first input.
    pub const fn types(&self) -> &'static [DType] {
        match self {
            Self::Window { .. }
            | Self::AutoScale
            | Self::Energy { .. }
            | Self::Queue { .. }
            | Self::FrontEnd(_) => &[Int16],
            Self::Rfft { .. } | Self::Irfft { .. } => &[Int16, Int32, Float32],
            Self::Rfft2d { .. } => &[Float32],
            Self::FilterBank { .. }
            | Self::Subtraction(_)
            | Self::Pcan { .. }
            | Self::Log { .. } => &[Uint32],
            Self::SquareRoot => &[Uint64],
            Self::OverlapAdd { .. } => &[Int16, Float32],
            Self::Magnitude | Self::Part { .. } => &[Complex64],
        }
    }

    /// The types of the other inputs, and of the outputs.
    fn other_types(&self, first: DType) -> [Vec<DType>; 2] {
        match self {
            Self::Window { .. } | Self::OverlapAdd { .. } => [vec![first], vec![first]],
            Self::AutoScale => [vec![], vec![Int16, Int32]],
            Self::Rfft { .. } | Self::Irfft { .. } => [vec![], vec![first]],
            Self::Rfft2d { .. } => [vec![], vec![Complex64]],
            Self::Energy { .. } => [vec![], vec![Uint32]],
            Self::FilterBank { .. } => [vec![Int16; 5], vec![Uint64]],
            Self::SquareRoot => [vec![Int32], vec![Uint32]],
            Self::Subtraction(_) => [vec![Uint32], vec![Uint32; 2]],
            Self::Pcan { .. } => [vec![Uint32, Int16], vec![Uint32]],
            Self::Log { .. } => [vec![], vec![Int16]],
            Self::Queue { .. } => [vec![Int16], vec![Int16, Bool]],
            Self::Magnitude | Self::Part { .. } => [vec![], vec![Float32]],
            Self::FrontEnd(it) => {
                [vec![Uint32], vec![if it.is_micro() { Uint32 } else { Float32 }]]
            }
        }
    }

    /// A filter bank's weights by channel: each rises in one band, and falls in the next.
    pub fn bank(site: Site<'_>, channels: usize) -> Result<Bank<u16>, Problem> {
        let table = |index: usize| {
            let (tensor, negative) =
                (site.input(index), |_| Problem::malformed("it holds a negative number"));
            let values =
                tensor.integers()?.into_iter().map(|it| usize::try_from(it).map_err(negative));
            values.collect::<Result<Vec<_>, _>>().map_err(|problem| problem.on(tensor))
        };
        (3..6).try_for_each(|index| site.input(index).expect_elements(channels + 1))?;
        let (falling, rising, bins, starts, widths) =
            (table(1)?, table(2)?, table(3)?, table(4)?, table(5)?);
        let (mut bank, outside) =
            (Bank::default(), || Problem::malformed("a band lies outside its weights or its bins"));
        for channel in 0..channels {
            let bands = [(channel, &rising), (channel + 1, &falling)];
            let first = bins[channel].min(bins[channel + 1]);
            let mut row =
                vec![
                    0;
                    bands.iter().map(|&(band, _)| bins[band] + widths[band]).fold(0, usize::max)
                        - first
                ];
            for (band, weights) in bands {
                let weights =
                    weights.get(starts[band]..starts[band] + widths[band]).ok_or_else(outside)?;
                row[bins[band] - first..]
                    .iter_mut()
                    .zip(weights)
                    .for_each(|(sum, &weight)| *sum += weight as u16);
            }
            bank.push(first, &row);
        }
        if bank.end() <= site.input(0).elements() { Ok(bank) } else { Err(outside()) }
    }
}

/// The shape of `input` with other lengths for its last axes.
fn ending(input: &Tensor, replaced: usize, lengths: &[usize]) -> Result<Shape, Problem> {
    input.expect_rank(input.rank().max(replaced))?;
    Ok([&input.shape[..input.rank() - replaced], lengths].concat())
}

fn expect_length(length: usize) -> Check {
    let what = format!("its transform has a length of {length}");
    let remedy = format!("Use an even length up to {LONGEST}, with no factors but 2, 3 and 5.");
    if is_fft_length(length) { Ok(()) } else { Err(Problem::new(what, remedy)) }
}

impl Rules for Signal {
    fn inputs(&self) -> RangeInclusive<usize> {
        let count = 1 + self.other_types(Int16)[0].len();
        count..=count
    }

    fn types(&self) -> &'static [DType] {
        Self::types(self)
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let input = site.input(0);
        let (same, last) = (input.shape.clone(), input.shape.last().copied().unwrap_or(1));
        let misfit =
            |why: String| Err(Problem::malformed(format!("its shape {same:?} {why}")).on(input));
        if input.elements() == 0 {
            return misfit("is empty".into());
        }
        if let Self::Rfft { length } | Self::Irfft { length } = *self {
            expect_length(length)?;
        }
        Ok(match *self {
            Self::Window { .. } => site.input(1).expect_elements(last).map(|()| vec![same])?,
            Self::AutoScale => vec![same, Vec::new()],
            Self::Rfft { length } if last > length => {
                return misfit(format!("has rows of more than {length}"));
            }
            Self::Rfft { length } => vec![ending(input, 1, &[length + 2])?],
            Self::Irfft { length } if last != length + 2 => {
                return misfit(format!("has no spectra of {length} values"));
            }
            Self::Irfft { length } => vec![ending(input, 1, &[length])?],
            Self::Rfft2d { lengths: [rows, columns] } => {
                expect_length(columns).and(expect_length(2 * rows))?;
                vec![ending(input, 2, &[rows, columns / 2 + 1])?]
            }
            Self::Energy { start, end }
                if input.elements() != last || last % 2 == 1 || start > end || end > last / 2 =>
            {
                return misfit(format!("is not one spectrum with the bins {start}..{end}"));
            }
            Self::Energy { .. } => vec![ending(input, 1, &[last / 2])?],
            Self::FilterBank { channels } => {
                input.expect_elements(last).and(ending(input, 1, &[channels]).map(|it| vec![it]))?
            }
            Self::SquareRoot => site.input(1).expect_elements(1).map(|()| vec![same])?,
            Self::Subtraction(_) => {
                input.expect_elements(site.input(1).elements()).map(|()| vec![same; 2])?
            }
            Self::Pcan { .. } => {
                site.input(1).expect_elements(input.elements())?;
                site.input(2)
                    .expect_elements(site.input(2).elements().max(Self::GAINS))
                    .map(|()| vec![same])?
            }
            Self::Log { .. } | Self::Magnitude | Self::Part { .. } => vec![same],
            Self::Queue { ref shape, reports, .. } => {
                [Some(shape.clone()), reports.then(Vec::new)].into_iter().flatten().collect()
            }
            Self::OverlapAdd { step } if step > last => {
                return misfit(format!("has frames shorter than the step of {step}"));
            }
            Self::OverlapAdd { step } => {
                vec![ending(input, 2, &[same[same.len().max(2) - 2] * step])?]
            }
            Self::FrontEnd(ref it) => {
                input.expect_elements(it.span() + 2).map(|()| vec![vec![it.features]])?
            }
        })
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let [inputs, outputs] = self.other_types(site.input(0).dtype);
        let tensors = site.inputs().skip(1).zip(inputs).chain(site.outputs().zip(outputs));
        let mut checks =
            Vec::from_iter(tensors.map(|(tensor, dtype)| tensor.expect_type(&[dtype])));
        if let (&Self::FilterBank { channels }, true) = (self, checks.iter().all(Result::is_ok)) {
            checks.push(Self::bank(site, channels).map(drop));
        }
        checks
    }
}
