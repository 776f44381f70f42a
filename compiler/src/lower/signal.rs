//! The Signal operators, and Fourier transforms.

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::math::fft::{Binary, Engine, Fft, Mixed};
use dunnock_kernels::signal::{Dsp, layers};

use super::movement::strided::rearrange;
use crate::audio::{Factor, FftTables, log_table};
use crate::ir::movement::Layout;
use crate::ir::signal::Signal;
use crate::ir::{Check, Site};
use crate::select::FrontEndKernel;
use crate::target::Isa;
use crate::task::{Cost, Kernel, Literal, Lowering, Task, TypePath, View, literal};

literal!(signal::layers::AutoScale {});
literal!(signal::layers::Columns { rows, columns });
literal!(signal::layers::Energy { start, end });
literal!(signal::layers::FilterBank {});
literal!(signal::layers::Irfft<T: Literal> { factor });
literal!(signal::layers::Log { correction, scale });
literal!(signal::layers::Magnitude {});
literal!(signal::layers::OverlapAdd<T> { frames, frame, step, ..samples });
literal!(signal::layers::Pcan { shift });
literal!(signal::layers::Queue { pieces, piece, frame, step, zeros, repeats });
literal!(signal::layers::Rfft<T, E> { row, ..types });
literal!(signal::layers::SquareRoot {});
literal!(signal::layers::Subtraction { noise });
literal!(signal::layers::Window { shift });

pub fn lower(op: &Signal, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let (input, last) = (site.input(0), site.input(0).shape.last().copied().unwrap_or(1));
    let (values, rows) = (lowering.view(input), input.elements() / last);
    let whole = Whole { site, cycles_each: 0.0 };
    let task = match *op {
        Signal::Window { shift } => {
            let task = by_rows(
                Rc::new(layers::Window { shift }),
                8.0 * last as f64,
                [values, lowering.view(site.output(0))],
                rows,
            );
            task.read(lowering.view(site.input(1)).whole())
        }
        Signal::AutoScale => whole.each(16.0).task(layers::AutoScale {}, lowering),
        Signal::Rfft { length } => {
            let views = [values, lowering.view(site.output(0))];
            let has_dsp =
                lowering.goal.target.isa >= Isa::Dsp && !lowering.goal.target.strict_align;
            match input.dtype {
                DType::Int16 if has_dsp && length.is_power_of_two() => {
                    rfft::<i16, Dsp>(length, views, rows, lowering)
                }
                DType::Int16 => any_rfft::<i16>(length, views, rows, lowering),
                DType::Int32 => any_rfft::<i32>(length, views, rows, lowering),
                _ => any_rfft::<f32>(length, views, rows, lowering),
            }
        }
        Signal::Irfft { length } => match input.dtype {
            DType::Int16 => irfft::<i16>(length, site, lowering),
            DType::Int32 => irfft::<i32>(length, site, lowering),
            _ => irfft::<f32>(length, site, lowering),
        },
        Signal::Rfft2d { lengths } => rfft2d(lengths, site, lowering),
        Signal::Energy { start, end } => {
            whole.each(6.0).task(layers::Energy { start, end }, lowering)
        }
        Signal::FilterBank { channels } => {
            let bank = Signal::bank(site, channels)?;
            let cost =
                Cost::per_unit(30.0 * channels as f64 + 6.0 * bank.kernel().weights.len() as f64);
            let task = Task::new(layers::FilterBank {}, 1, cost)
                .read(values.whole())
                .write(lowering.view(site.output(0)).whole());
            task.read(lowering.constant(bank.kernel().channels).whole())
                .read(lowering.constant(bank.kernel().weights).whole())
        }
        Signal::SquareRoot => whole.each(100.0).task(layers::SquareRoot {}, lowering),
        Signal::Subtraction(noise) => {
            whole.each(45.0).task(layers::Subtraction { noise }, lowering)
        }
        Signal::Pcan { shift } => whole.each(45.0).task(layers::Pcan { shift }, lowering),
        Signal::Log { correction, scale } => whole
            .each(40.0)
            .task(layers::Log { correction, scale }, lowering)
            .read(lowering.constant(&log_table()).whole()),
        Signal::Queue { queue, .. } => {
            let mut task = whole
                .each(3.0 + 3.0 * queue.frame as f64 / queue.piece as f64)
                .task(queue, lowering);
            task.outputs[1..].rotate_right(1);
            task
        }
        Signal::OverlapAdd { step } => {
            let (frames, frame, whole) = (input.shape[input.rank() - 2], last, whole.each(12.0));
            match input.dtype {
                DType::Int16 => whole.task(
                    layers::OverlapAdd::<i16> { frames, frame, step, samples: PhantomData },
                    lowering,
                ),
                _ => whole.task(
                    layers::OverlapAdd::<f32> { frames, frame, step, samples: PhantomData },
                    lowering,
                ),
            }
        }
        Signal::Magnitude => by_rows(
            Rc::new(layers::Magnitude {}),
            120.0,
            [values, lowering.view(site.output(0))],
            input.elements(),
        ),
        Signal::Part { imaginary } => {
            let layout = Layout::dense(&[input.elements(), 2]).sliced(1, imaginary.into(), 1, 1);
            rearrange(values, &layout, site.output(0), lowering);
            return Ok(());
        }
        Signal::FrontEnd(ref front_end) => {
            let kernel = FrontEndKernel::new(front_end, lowering.goal.target);
            let scratch = lowering.scratch(kernel.scratch_bytes()).whole();
            let mut task = whole.each(60.0).task(kernel, lowering);
            task.outputs.insert(1, scratch);
            task
        }
    };
    lowering.push(task);
    Ok(())
}

/// A node as one unit, with its state after its outputs.
#[derive(Clone, Copy)]
struct Whole<'a> {
    site: Site<'a>,
    /// For each element of the first input.
    cycles_each: f64,
}

impl Whole<'_> {
    fn each(self, cycles_each: f64) -> Self {
        Self { cycles_each, ..self }
    }

    fn task(self, kernel: impl Kernel, lowering: &mut Lowering) -> Task {
        let mut task = Task::new(
            kernel,
            1,
            Cost::per_unit(self.cycles_each * self.site.input(0).elements() as f64),
        );
        let (states, inputs): (Vec<_>, Vec<_>) =
            self.site.inputs().partition(|input| input.is_state());
        task.inputs.extend(inputs.into_iter().map(|input| lowering.view(input).whole()));
        task.outputs
            .extend(self.site.outputs().chain(states).map(|output| lowering.view(output).whole()));
        task
    }
}

fn by_rows(kernel: Rc<dyn Kernel>, cycles: f64, [input, output]: [View; 2], rows: usize) -> Task {
    let task = Task::shared(kernel, rows, Cost::per_unit(cycles));
    task.read(input.linear(input.bytes / rows)).write(output.linear(output.bytes / rows))
}

/// A task on `rows` that each take so many transforms of `length` real values.
fn transforms<T: Factor>(
    kernel: impl Kernel,
    tables: &FftTables<T>,
    count: usize,
    (views, rows): ([View; 2], usize),
    lowering: &mut Lowering,
) -> Task {
    let Fft { places, passes, twiddles, split } = tables.kernel();
    let cycles =
        100.0 + (count * places.len()) as f64 * (30.0 + 8.0 * f64::from(places.len().ilog2()));
    let mut task = by_rows(Rc::new(kernel), cycles, views, rows);
    let tables = [
        lowering.constant(places),
        lowering.constant(passes),
        lowering.constant(twiddles.as_flattened()),
        lowering.constant(split.as_flattened()),
    ];
    task.inputs.extend(tables.map(View::whole));
    task
}

fn any_rfft<T: Factor + TypePath>(
    length: usize,
    views: [View; 2],
    rows: usize,
    lowering: &mut Lowering,
) -> Task {
    let task = if length.is_power_of_two() { rfft::<T, Binary> } else { rfft::<T, Mixed<false>> };
    task(length, views, rows, lowering)
}

fn rfft<T, E>(length: usize, views: [View; 2], rows: usize, lowering: &mut Lowering) -> Task
where
    T: Factor + TypePath,
    E: Engine<T> + TypePath + 'static,
{
    let kernel =
        layers::Rfft::<T, E> { row: views[0].bytes / rows / size_of::<T>(), types: PhantomData };
    transforms(kernel, &FftTables::<T>::new(length, false), 1, (views, rows), lowering)
}

fn irfft<T: Factor + TypePath + Literal>(
    length: usize,
    site: Site<'_>,
    lowering: &mut Lowering,
) -> Task {
    let (views, rows) = (
        [site.input(0), site.output(0)].map(|it| lowering.view(it)),
        site.output(0).elements() / length,
    );
    let kernel = layers::Irfft { factor: T::of(1.0 / length as f64) };
    transforms(kernel, &FftTables::<T>::new(length, true), 1, (views, rows), lowering)
}

/// Transforms the rows, and returns the task for the columns if they need one.
fn rfft2d([height, width]: [usize; 2], site: Site<'_>, lowering: &mut Lowering) -> Task {
    let (shape, [input, output]) =
        (&site.input(0).shape, [site.input(0), site.output(0)].map(|it| lowering.view(it)));
    let (rows, columns, all_rows) =
        (shape[shape.len() - 2], width / 2 + 1, site.input(0).elements() / shape[shape.len() - 1]);
    if (rows, height) == (1, 1) {
        return any_rfft::<f32>(width, [input, output], all_rows, lowering);
    }
    let spectra = lowering.temporary(8 * all_rows * columns, 4);
    let task = any_rfft::<f32>(width, [input, spectra], all_rows, lowering);
    lowering.push(task);
    let (tables, views) =
        (FftTables::<f32>::new(2 * height, false), ([spectra, output], all_rows / rows));
    let task = transforms(layers::Columns { rows, columns }, &tables, columns, views, lowering);
    task.write(lowering.scratch(8 * height).whole())
}
