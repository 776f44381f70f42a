//! Strided views of a tensor.

use crate::ir::{Shape, volume};

/// Where the elements of a new tensor lie among those of an old one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The index of the first element.
    start: isize,
    /// Each axis's length and the elements from one index to the next, the outermost first.
    axes: Vec<(usize, isize)>,
}

impl Layout {
    /// The elements in their usual order.
    pub fn dense(shape: &[usize]) -> Self {
        let axis = |axis: usize| (shape[axis], volume(&shape[axis + 1..]) as isize);
        Self { start: 0, axes: (0..shape.len()).map(axis).collect() }
    }

    pub fn shape(&self) -> Shape {
        self.axes.iter().map(|&(length, _)| length).collect()
    }

    pub fn elements(&self) -> usize {
        volume(&self.shape())
    }

    /// The index of the first element, of a layout that has some.
    pub fn start(&self) -> usize {
        self.start as usize
    }

    /// Whether every element is one of the first `elements`.
    pub fn lies_within(&self, elements: usize) -> bool {
        let reaches = self.axes.iter().map(|&(count, stride)| (count as i128 - 1) * stride as i128);
        let end = |side: fn(i128, i128) -> i128| {
            self.start as i128 + reaches.clone().map(|reach| side(reach, 0)).sum::<i128>()
        };
        self.elements() == 0 || (end(i128::min) >= 0 && end(i128::max) < elements as i128)
    }

    /// The axes in another order.
    pub fn permuted(self, order: impl IntoIterator<Item = usize>) -> Self {
        Self { axes: order.into_iter().map(|axis| self.axes[axis]).collect(), ..self }
    }

    /// The order that [`permuted`](Self::permuted) needs to turn `other` into this, if there is one.
    pub fn permutation_of(&self, other: &Self) -> Option<Vec<usize>> {
        let mut unused: Vec<_> = other.axes.iter().map(Some).collect();
        let order = self.axes.iter().map(|axis| {
            let position = unused.iter().position(|&candidate| candidate == Some(axis))?;
            unused[position] = None;
            Some(position)
        });
        let order: Vec<_> = order.collect::<Option<_>>()?;
        (self.start == other.start && order.len() == other.axes.len()).then_some(order)
    }

    /// `count` indices along `axis`, from `first` on and `step` apart. They must all exist.
    pub fn sliced(mut self, axis: usize, first: usize, count: usize, step: isize) -> Self {
        let stride = self.axes[axis].1;
        self.start += first as isize * stride;
        self.axes[axis] = (count, if count > 1 { stride * step } else { stride });
        self
    }

    /// The block of `shape` that starts at `starts`.
    pub fn block(self, starts: &[usize], shape: &[usize]) -> Self {
        (0..shape.len())
            .fold(self, |layout, axis| layout.sliced(axis, starts[axis], shape[axis], 1))
    }

    /// With a new outermost axis of `count` indices that are `stride` elements apart.
    pub fn nested(mut self, count: usize, stride: usize) -> Self {
        self.axes.insert(0, (count, stride as isize));
        self
    }

    /// If each of `count` equal parts lies within a `row` of so many elements: the first part's row, the
    /// rows from one part to the next, and the layout of a part within its row.
    pub fn by_rows(&self, count: usize, row: usize) -> Option<(usize, usize, Self)> {
        let mut axes = Vec::from_iter(self.axes.iter().copied().filter(|axis| axis.0 != 1));
        let step = match axes.first() {
            _ if count == 1 => row,
            Some(&(length, 1..)) if length == count => axes.remove(0).1 as usize,
            _ => return None,
        };
        let part = Self { start: self.start % row as isize, axes };
        (step.is_multiple_of(row) && part.lies_within(row))
            .then(|| (self.start() / row, step / row, part))
    }

    /// With a new axis at `position`, along which the elements repeat `count` times.
    pub fn repeated(mut self, position: usize, count: usize) -> Self {
        self.axes.insert(position, (count, 0));
        self
    }

    /// With missing axes and those of length one repeated to fill `shape`, if the others match it.
    pub fn broadcast(self, shape: &[usize]) -> Option<Self> {
        let missing = std::iter::repeat_n((1, 0), shape.len().checked_sub(self.axes.len())?);
        let axes = missing.chain(self.axes).zip(shape).map(|((length, stride), &wanted)| {
            (length == wanted).then_some((length, stride)).or((length == 1).then_some((wanted, 0)))
        });
        Some(Self { axes: axes.collect::<Option<_>>()?, ..self })
    }

    /// The fewest nested loops that visit the elements, and the length of the run inside them.
    pub fn loops(&self) -> (Vec<(usize, isize)>, usize) {
        let mut loops: Vec<(usize, isize)> = Vec::new();
        for &(count, stride) in self.axes.iter().filter(|&&(count, _)| count != 1) {
            match loops.last_mut() {
                Some(outer) if outer.1 == stride * count as isize => {
                    *outer = (outer.0 * count, stride)
                }
                _ => loops.push((count, stride)),
            }
        }
        let run = loops.pop_if(|inner| inner.1 == 1).map_or(1, |inner| inner.0);
        (loops, run)
    }

    /// Whether these are all of so many `elements`, as they lie.
    pub fn is_all_of(&self, elements: usize) -> bool {
        self.loops() == (Vec::new(), elements)
    }

    /// The elements, of `size` bytes each, out of a constant.
    pub fn read(&self, source: &[u8], size: usize) -> Vec<u8> {
        let (loops, run) = self.loops();
        let mut bytes = Vec::with_capacity(self.elements() * size);
        for index in 0..self.elements() / run {
            let (mut offset, mut rest) = (self.start, index);
            for &(count, stride) in loops.iter().rev() {
                (offset, rest) = (offset + (rest % count) as isize * stride, rest / count);
            }
            bytes.extend_from_slice(&source[offset as usize * size..][..run * size]);
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_that_stay_together_become_one_loop() {
        let channels_first = Layout::dense(&[1, 4, 5, 3]).permuted([0, 3, 1, 2]);
        assert_eq!(channels_first.loops(), (vec![(3, 1), (20, 3)], 1));
        assert_eq!(Layout::dense(&[6, 5, 3]).sliced(0, 1, 2, 1).loops(), (vec![], 30));
    }

    #[test]
    fn a_reversed_broadcast_reads_what_it_names() {
        let layout = Layout::dense(&[3, 1]).sliced(0, 2, 2, -2).broadcast(&[2, 2, 2]).unwrap();
        assert_eq!(layout.read(&[7, 8, 9], 1), [9, 9, 7, 7, 9, 9, 7, 7]);
        assert_eq!([layout.lies_within(3), layout.lies_within(2)], [true, false]);
        assert_eq!(Layout::dense(&[3]).broadcast(&[2]), None);
    }
}
