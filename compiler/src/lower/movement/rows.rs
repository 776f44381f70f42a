//! Images whose rows and columns come from tables.

use std::ops::Range;

use dunnock_kernels::general::movement::Pick;
use dunnock_kernels::schedule::Access;

use super::copy_cost;
use crate::base::limits;
use crate::ir::{Check, Site, volume};
use crate::task::{Lowering, Task, View, literal};

literal!(schedule::Access { bytes, units_per_row, stride, extent, padding });
literal!(general::movement::Pick { source, run });

/// The tightest access to `input`, a tensor of `rows` rows, under which each unit has the rows that
/// `needs` lists for it.
pub fn row_access(input: View, rows: usize, needs: &[Range<usize>]) -> Access {
    let (units, row_bytes) = (needs.len(), input.bytes / rows);
    let common = greatest_common_divisor(units, rows);
    let nearest = |above: usize, below: usize| ((above + below / 2) / below).max(1);
    let paces =
        [(1, 1), (nearest(units, rows), nearest(rows, units)), (units / common, rows / common)];
    let accesses = paces.map(|(units_per_row, stride)| {
        let (mut behind, mut ahead) = (0, stride);
        for (unit, needed) in needs.iter().enumerate().filter(|(_, needed)| !needed.is_empty()) {
            let first = unit / units_per_row * stride;
            behind = behind.max(first.saturating_sub(needed.start));
            ahead = ahead.max(needed.end.saturating_sub(first));
        }
        let [stride, extent, padding] =
            [stride, behind + ahead, behind].map(|rows| rows * row_bytes);
        Access { bytes: input.bytes, units_per_row, stride, extent, padding }
    });
    let candidates = [Access::whole(input.bytes)].into_iter().chain(accesses);
    candidates
        .reduce(|best, next| if next.extent < best.extent { next } else { best })
        .unwrap_or(accesses[0])
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// An image whose pixels lie in another at a row's offset plus a column's, in bytes.
pub struct Picks {
    pub rows: Vec<usize>,
    pub columns: Vec<usize>,
    /// The bytes in a pixel.
    pub run: usize,
    /// The bytes in a row of the input. Each output row lies within one.
    pub row_bytes: usize,
}

impl Picks {
    /// Lowers an operator that picks indices along each of its input's first `axes` axes.
    pub fn lower(
        site: Site<'_>,
        axes: usize,
        sources: impl Fn(usize) -> Vec<usize>,
        lowering: &mut Lowering,
    ) -> Check {
        let (tensor, output) = (site.input(0), site.output(0));
        let input = lowering.view(tensor);
        let Some(last) = axes.checked_sub(1) else {
            lowering.alias(output, input);
            return Ok(());
        };
        limits::check_table(volume(&output.shape[..last]), output.shape[last])?;
        let bytes_from = |axis: usize| tensor.dtype.bytes(volume(&tensor.shape[axis..]));
        let offsets = |axis: usize| -> Vec<_> {
            sources(axis).into_iter().map(|index| index * bytes_from(axis + 1)).collect()
        };
        let rows = (0..last).map(offsets).fold(vec![0], |outer, inner| {
            outer.iter().flat_map(|outer| inner.iter().map(move |inner| outer + inner)).collect()
        });
        let picks = Self {
            rows,
            columns: offsets(last),
            run: bytes_from(axes),
            row_bytes: bytes_from(last),
        };
        let output = lowering.view(output);
        picks.push(input, output, lowering);
        Ok(())
    }

    pub fn push(&self, input: View, output: View, lowering: &mut Lowering) {
        let Self { ref rows, ref columns, run, row_bytes } = *self;
        let needs: Vec<_> = rows.iter().map(|row| row / row_bytes..row / row_bytes + 1).collect();
        let source = row_access(input, input.bytes / row_bytes, &needs);
        let mut task = Task::new(Pick { source, run }, rows.len(), copy_cost(columns.len(), run))
            .read(input.with(source))
            .write(output.linear(columns.len() * run));
        for table in [rows, columns] {
            let table: Vec<_> = table.iter().map(|&offset| offset as u32).collect();
            task.inputs.push(lowering.constant(&table).whole());
        }
        lowering.push(task);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spans(rows: usize, sources: &[usize]) -> Vec<Range<usize>> {
        let needs: Vec<_> = sources.iter().map(|&row| row..row + 1).collect();
        let access = row_access(View { buffer: 0, offset: 0, bytes: rows }, rows, &needs);
        (0..sources.len()).map(|unit| access.span(&(unit..unit + 1))).collect()
    }

    #[test]
    fn doubling_holds_one_row_at_a_time() {
        assert_eq!(spans(3, &[0, 0, 1, 1, 2, 2]), [0..1, 0..1, 1..2, 1..2, 2..3, 2..3]);
    }

    #[test]
    fn a_mirrored_border_widens_the_window_by_its_reach() {
        let spans = spans(9, &[1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 7]);
        assert_eq!([&spans[0], &spans[5], &spans[10]], [&(0..2), &(2..7), &(7..9)]);
    }
}
