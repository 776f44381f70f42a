//! Resizes, whose kernels only follow tables of rows and columns.

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::general::movement::{Bilinear, Neighbours};

use super::rows::{Picks, row_access};
use crate::base::limits;
use crate::ir::movement::Resize;
use crate::ir::{Check, Site};
use crate::task::{Cost, Kernel, Lowering, Task, literal};

literal!(general::movement::Bilinear<T> { source, channels, by_words, ..element });

pub fn lower(op: &Resize, site: Site<'_>, lowering: &mut Lowering) -> Check {
    if op.bilinear {
        return interpolate(op, site, lowering);
    }
    let (input, output) = (&site.input(0).shape, &site.output(0).shape);
    let sources = |axis: usize| match axis {
        0 => (0..input[0]).collect(),
        _ => nearest(op, input[axis], output[axis]),
    };
    Picks::lower(site, 3, sources, lowering)
}

fn nearest(op: &Resize, input: usize, output: usize) -> Vec<usize> {
    let round = if op.align_corners { libm::roundf } else { libm::floorf };
    let source = |index| (round(op.position(index, input, output)) as usize).min(input - 1);
    (0..output).map(source).collect()
}

/// The cells on either side of output cell `index`, and the later one's share.
fn neighbours(op: &Resize, index: usize, input: usize, output: usize, float: bool) -> Neighbours {
    let inside = |cell: i64| cell.clamp(0, input as i64 - 1) as u32;
    if float {
        let position = op.position(index, input, output) - if op.half_pixel { 0.5 } else { 0.0 };
        let (low, high) =
            (inside(libm::floorf(position) as i64), inside(libm::ceilf(position) as i64));
        return Neighbours { low, high, fraction: (position - low as f32).to_bits() };
    }
    let position = op.fixed_position(index, input, output);
    let (low, high) =
        (inside(position / Resize::ONE), inside((position + Resize::ONE - 1) / Resize::ONE));
    Neighbours {
        low,
        high,
        fraction: if low == high { 0 } else { position as u32 % Resize::ONE as u32 },
    }
}

fn interpolate(op: &Resize, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let ([batch, height, width, channels], dtype) =
        (site.input(0).dimensions()?, site.input(0).dtype);
    let [_, new_height, new_width, _] = site.output(0).dimensions()?;
    limits::check_table(batch * new_height, new_width)?;
    let table = |images: usize, input: usize, output: usize| -> Vec<_> {
        let entry = |at: usize| {
            let cells = neighbours(op, at % output, input, output, dtype == DType::Float32);
            let first = (at / output * input) as u32;
            Neighbours { low: first + cells.low, high: first + cells.high, ..cells }
        };
        (0..images * output).map(entry).collect()
    };
    let (rows, columns) = (table(batch, height, new_height), table(1, width, new_width));

    let (input, output) = (lowering.view(site.input(0)), lowering.view(site.output(0)));
    let needs: Vec<_> = rows.iter().map(|row| row.low as usize..row.high as usize + 1).collect();
    let source = row_access(input, batch * height, &needs);
    let in_sixteenths = rows.iter().chain(&columns).all(|cells| cells.fraction.is_multiple_of(64));
    let by_words = dtype == DType::Int8 && channels.is_multiple_of(4) && in_sixteenths;
    let kernel: Rc<dyn Kernel> = match dtype {
        DType::Int8 => Rc::new(Bilinear::<i8> { source, channels, by_words, element: PhantomData }),
        DType::Int16 => {
            Rc::new(Bilinear::<i16> { source, channels, by_words, element: PhantomData })
        }
        _ => Rc::new(Bilinear::<f32> { source, channels, by_words, element: PhantomData }),
    };
    let cost = Cost::per_unit(
        (new_width * if by_words { 19 * channels } else { 100 + 30 * channels }) as f64,
    );
    let mut task = Task::shared(kernel, rows.len(), cost)
        .read(input.with(source))
        .write(output.linear(output.bytes / rows.len()));
    for (mut table, stride) in [(rows, width * channels), (columns, channels)] {
        for cells in &mut table {
            (cells.low, cells.high) = (cells.low * stride as u32, cells.high * stride as u32);
        }
        task.inputs.push(lowering.constant(&table).whole());
    }
    lowering.push(task);
    Ok(())
}
