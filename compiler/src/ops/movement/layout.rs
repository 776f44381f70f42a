//! Strided views of a tensor, and the copies that make them dense.

use dunnock_kernels::base::copy::Fill;
use dunnock_kernels::general::movement::{Loop, MAX_LOOPS, Strided};
use dunnock_kernels::schedule::Access;

use super::copy_cost;
use crate::base::limits;
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::task::{Cost, Task, View, literal};

literal!(base::copy::Fill {});
literal!(general::movement::Strided { start, run });

// No operator does more than split each axis in two.
const _: () = assert!(2 * limits::RANK <= MAX_LOOPS);

/// Where the elements of a new tensor lie in the bytes of an old one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The offset of the first element.
    start: isize,
    /// The bytes in an element.
    element: usize,
    /// Each axis's length and the bytes from one index to the next, the outermost first.
    axes: Vec<(usize, isize)>,
}

impl Layout {
    /// Elements of `element` bytes in their usual order.
    pub fn dense(shape: &[usize], element: usize) -> Self {
        let stride = |axis: usize| {
            shape[axis + 1..].iter().fold(element, |bytes, &length| bytes.saturating_mul(length))
        };
        let axes = shape.iter().enumerate().map(|(axis, &length)| (length, stride(axis) as isize));
        Self { start: 0, element, axes: axes.collect() }
    }

    /// The elements of `tensor` as they lie.
    pub fn of(tensor: &Tensor) -> Self {
        Self::dense(&tensor.shape, tensor.dtype.bytes(1))
    }

    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|&(length, _)| length).collect()
    }

    fn bytes(&self) -> usize {
        self.axes.iter().map(|&(length, _)| length).product::<usize>() * self.element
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
        let alike = (self.start, self.element) == (other.start, other.element);
        (alike && order.len() == other.axes.len()).then_some(order)
    }

    /// `count` indices along `axis`, from `first` on and `step` apart. They must all exist.
    pub fn sliced(mut self, axis: usize, first: usize, count: usize, step: isize) -> Self {
        let stride = self.axes[axis].1;
        self.start += first as isize * stride;
        self.axes[axis] = (count, if count > 1 { stride * step } else { stride });
        self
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

    /// The fewest nested loops that visit the elements, and the bytes of the run inside them.
    fn loops(&self) -> (Vec<(usize, isize)>, usize) {
        let mut loops: Vec<(usize, isize)> = Vec::new();
        for &(count, stride) in self.axes.iter().filter(|&&(count, _)| count != 1) {
            match loops.last_mut() {
                Some(outer) if outer.1 == stride * count as isize => {
                    *outer = (outer.0 * count, stride);
                }
                _ => loops.push((count, stride)),
            }
        }
        let run = loops.pop_if(|inner| inner.1 == self.element as isize).map_or(1, |inner| inner.0);
        (loops, run * self.element)
    }

    /// The part of `source` that holds the elements, if they are consecutive and in order.
    pub fn within(&self, source: View) -> Option<View> {
        let (loops, run) = self.loops();
        loops.is_empty().then(|| source.part(self.start as usize, run))
    }

    /// Whether the elements are all of `tensor`'s, as they lie.
    pub fn is_all_of(&self, tensor: &Tensor) -> bool {
        self.loops() == (Vec::new(), tensor.bytes())
    }

    /// The elements, out of a constant.
    fn read(&self, source: &[u8]) -> Vec<u8> {
        let (loops, run) = self.loops();
        let mut bytes = Vec::with_capacity(self.bytes());
        for index in 0..self.bytes() / run {
            let (mut offset, mut rest) = (self.start, index);
            for &(count, stride) in loops.iter().rev() {
                (offset, rest) = (offset + (rest % count) as isize * stride, rest / count);
            }
            bytes.extend_from_slice(&source[offset as usize..][..run]);
        }
        bytes
    }
}

impl Lowering {
    /// Makes `output` the elements that `layout` finds in `input`, without a copy if they are one run.
    pub fn rearrange(&mut self, input: View, layout: &Layout, output: &Tensor) {
        match layout.within(input) {
            _ if output.elements() == 0 => {}
            Some(run) => self.alias(output, run),
            None => {
                let output = self.view(output);
                self.strided(input, layout, output);
            }
        }
    }

    /// The elements that `layout` finds in `tensor`, which is not empty, for a kernel to read.
    pub fn dense_copy(&mut self, tensor: &Tensor, layout: &Layout) -> View {
        if let Some(data) = tensor.data() {
            return self.constant(&layout.read(data));
        }
        let input = self.view(tensor);
        layout.within(input).unwrap_or_else(|| {
            let copy = self.temporary(layout.bytes(), layout.element);
            self.strided(input, layout, copy);
            copy
        })
    }

    /// Copies the elements that `layout` finds in `input` to `output`, which is not empty.
    pub fn strided(&mut self, input: View, layout: &Layout, output: View) {
        let (loops, run) = layout.loops();
        let start = layout.start as usize;
        let (units, stride, inner) = match loops[..] {
            [] => return self.copy(input.part(start, run), output),
            [(_, 0)] => return self.fill(input.part(start, run), output),
            [(units, stride), ref inner @ ..] => (units, stride, inner),
        };
        let (mut source, mut skipped) = (input.whole(), 0);
        if stride > 0 {
            let reaches = inner.iter().map(|&(count, stride)| (count as isize - 1) * stride);
            let behind = reaches.clone().map(|reach| reach.min(0)).sum::<isize>().unsigned_abs();
            let ahead = reaches.map(|reach| reach.max(0)).sum::<isize>() as usize;
            // Whole strides are whole rows, which keeps in step with the layer that writes them.
            let stride = stride as usize;
            skipped = (start - behind) / stride * stride;
            let extent = (start + ahead + run - skipped).next_multiple_of(stride);
            let view = input.part(skipped, input.bytes - skipped);
            source = view.with(Access { extent, ..Access::linear(view.bytes, stride) });
        }
        let table = loops
            .iter()
            .map(|&(count, stride)| Loop { count: count as u32, stride: stride as i32 });
        let table = self.constant(&table.collect::<Vec<_>>());
        let cost = copy_cost(output.bytes / units / run, run);
        let task = Task::new(Strided { start: start - skipped, run }, units, cost);
        self.push(task.read(source).read(table.whole()).write(output.linear(output.bytes / units)));
    }

    /// Repeats the bytes of `element` over `output`.
    pub fn fill(&mut self, element: View, output: View) {
        let cost = Cost { per_band: 200.0, ..Cost::per_unit(0.75 * element.bytes as f64) };
        let task = Task::new(Fill {}, output.bytes / element.bytes, cost);
        self.push(task.read(element.whole()).write(output.linear(element.bytes)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_that_stay_together_become_one_loop() {
        let channels_first = Layout::dense(&[1, 4, 5, 3], 2).permuted([0, 3, 1, 2]);
        assert_eq!(channels_first.loops(), (vec![(3, 2), (20, 6)], 2));
        assert_eq!(Layout::dense(&[6, 5, 3], 2).sliced(0, 1, 2, 1).loops(), (vec![], 60));
    }

    #[test]
    fn a_reversed_broadcast_reads_what_it_names() {
        let layout = Layout::dense(&[3, 1], 1).sliced(0, 2, 2, -2).broadcast(&[2, 2, 2]).unwrap();
        assert_eq!(layout.read(&[7, 8, 9]), [9, 9, 7, 7, 9, 9, 7, 7]);
        assert_eq!(Layout::dense(&[3], 1).broadcast(&[2]), None);
    }
}
