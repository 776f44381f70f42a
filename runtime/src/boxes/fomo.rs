//! FOMO: a grid that marks the cells in which objects have their centres.

use core::ops::Range;

use dunnock_core::{Affine, Fault, View};
use heapless::Vec;

use super::Detection;
use super::select::{Candidates, select};
use super::values::{Score, affine};

/// The best `N` objects in a `grid` of probabilities, the best first. Its shape is
/// `[1, rows, columns, classes]`, and class 0 is the background.
///
/// A box starts as the best cell that reaches `min_score` and lies in no box of its class. It grows
/// until no other such cell touches it.
pub fn fomo<const N: usize, T: Score>(
    grid: View<'_, T>,
    min_score: f32,
) -> Result<Vec<Detection, N>, Fault> {
    let ([1, rows, columns, classes] | [rows, columns, classes]) = *grid.info().shape else {
        return Err(Fault::Shape);
    };
    if classes < 2 || columns == 0 {
        return Err(Fault::Shape);
    }
    let (affine, mut list) = (affine(&grid)?, Vec::new());
    let (values, bound) = (grid.values(), T::bound(min_score, affine));
    select(&Grid { values, rows, columns, classes, affine, min_score, bound }, &mut list);
    Ok(list)
}

struct Grid<'a, T> {
    values: &'a [T],
    rows: usize,
    columns: usize,
    classes: usize,
    affine: Affine,
    min_score: f32,
    bound: T,
}

impl<T: Score> Grid<'_, T> {
    #[inline(always)]
    fn passes(&self, value: T) -> bool {
        value >= self.bound && value.real(self.affine) >= self.min_score
    }

    fn edges(&self, found: &mut Detection, rows: &Range<usize>, columns: &Range<usize>) {
        let (width, height) = (self.columns as f32, self.rows as f32);
        (found.left, found.right) = (columns.start as f32 / width, columns.end as f32 / width);
        (found.top, found.bottom) = (rows.start as f32 / height, rows.end as f32 / height);
    }
}

impl<T: Score> Candidates for Grid<'_, T> {
    fn scan(&self, visit: &mut dyn FnMut(Detection)) {
        let mut rest = self.values;
        for row in 0..self.rows {
            for column in 0..self.columns {
                let Some(cell) = rest.split_off(..self.classes) else { return };
                for (class, &value) in (1..).zip(cell.get(1..).unwrap_or_default()) {
                    if self.passes(value) {
                        let score = value.real(self.affine);
                        let mut found = Detection {
                            class,
                            score,
                            left: 0.0,
                            top: 0.0,
                            right: 0.0,
                            bottom: 0.0,
                        };
                        self.edges(&mut found, &(row..row + 1), &(column..column + 1));
                        visit(found);
                    }
                }
            }
        }
    }

    fn suppresses(&self, kept: &Detection, cell: &Detection) -> bool {
        kept.overlap(cell) > 0.0
    }

    fn complete(&self, found: &mut Detection) {
        let [across, down] = found.centre();
        let (row, column) =
            ((down * self.rows as f32) as usize, (across * self.columns as f32) as usize);
        let (mut grown, mut before) = ([row..row + 1, column..column + 1], [0..0, 0..0]);
        let around =
            |span: &Range<usize>, end: usize| span.start.saturating_sub(1)..end.min(span.end + 1);
        let take_in = |span: &Range<usize>, at: usize| span.start.min(at)..span.end.max(at + 1);
        while grown != before {
            before = grown.clone();
            for row in around(&before[0], self.rows) {
                for column in around(&before[1], self.columns) {
                    let index = (row * self.columns + column) * self.classes + found.class;
                    if self.values.get(index).is_some_and(|&value| self.passes(value)) {
                        grown = [take_in(&grown[0], row), take_in(&grown[1], column)];
                    }
                }
            }
        }
        self.edges(found, &grown[0], &grown[1]);
    }
}
