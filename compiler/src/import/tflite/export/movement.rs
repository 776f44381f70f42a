//! The operators that only move values.

use std::cmp::Reverse;

use super::{Exporter, Simple, Value};
use crate::base::Problem;
use crate::import::tflite::schema::{builtin, mirror_pad_mode, options};
use crate::ir::movement::{Gather, Join, Layout, Margins, Piece, Rearrange, Resize};
use crate::ir::{Check, Op, Site, TensorId, volume};

/// The most inputs that TFLM concatenates, and the most axes that it slices.
const MOST_JOINED: usize = 10;
const MOST_AXES: usize = 5;

/// A layout as a block of some shape, whose axes are then put in another order.
struct Block {
    whole: Vec<usize>,
    starts: Vec<usize>,
    shape: Vec<usize>,
    order: Vec<usize>,
}

impl Block {
    fn of(layout: &Layout, elements: usize) -> Option<Self> {
        let (mut loops, run) = layout.loops();
        loops.push((run, 1));
        let mut sorted = Vec::from_iter(0..loops.len());
        sorted.sort_by_key(|&axis| Reverse(loops[axis].1));
        let (mut block, mut outer) = (
            Self {
                whole: Vec::new(),
                starts: Vec::new(),
                shape: Vec::new(),
                order: vec![0; loops.len()],
            },
            elements,
        );
        for (position, axis) in sorted.into_iter().enumerate() {
            let (count, stride) = (
                loops[axis].0,
                usize::try_from(loops[axis].1).ok().filter(|&it| outer.is_multiple_of(it))?,
            );
            let (length, start) = (outer / stride, layout.start() % outer / stride);
            (start + count <= length).then_some(())?;
            block.whole.push(length);
            block.starts.push(start);
            block.shape.push(count);
            (block.order[axis], outer) = (position, stride);
        }
        if block.whole.last() == Some(&1)
            && loops.len() > 1
            && block.order.pop_if(|last| *last == loops.len() - 1).is_some()
        {
            [&mut block.whole, &mut block.starts, &mut block.shape]
                .into_iter()
                .for_each(|list| list.truncate(loops.len() - 1));
        }
        (block.whole.len() <= MOST_AXES).then_some(block)
    }
}

impl Exporter {
    pub(super) fn reshape_to(&mut self, input: TensorId, output: TensorId) {
        let shape = self.ints(&self.graph[output].shape.clone());
        self.push(builtin::RESHAPE, &[input, shape], &[output], vec![]);
    }

    pub(super) fn reshaped(&mut self, input: TensorId, shape: Vec<usize>) -> TensorId {
        if self.graph[input].shape == shape {
            return input;
        }
        let lengths = self.ints(&shape);
        self.step(builtin::RESHAPE, &[input, lengths], shape, vec![])
    }

    pub(super) fn rearrange(&mut self, op: &Rearrange, site: Site<'_>) -> Check {
        op.pieces
            .iter()
            .zip(&site.node.outputs)
            .for_each(|(piece, &output)| self.piece(site.node.inputs[0], piece, output));
        Ok(())
    }

    /// A slice and a transpose. Any other layout is gathered from a list of its runs.
    pub(super) fn piece(
        &mut self,
        mut input: TensorId,
        Piece { layout, .. }: &Piece,
        output: TensorId,
    ) {
        let elements = self.graph[input].elements();
        if let Some(Block { whole, starts, shape, order }) = Block::of(layout, elements) {
            input = self.reshaped(input, whole.clone());
            if shape != whole {
                let inputs = [input, self.ints(&starts), self.ints(&shape)];
                input = self.step(builtin::SLICE, &inputs, shape.clone(), vec![]);
            }
            if !order.is_sorted() {
                let inputs = [input, self.ints(&order)];
                input = self.step(
                    builtin::TRANSPOSE,
                    &inputs,
                    order.iter().map(|&axis| shape[axis]).collect(),
                    vec![],
                );
            }
        } else {
            let places = Vec::from_iter((0..elements as u32).flat_map(u32::to_le_bytes));
            let places = Vec::from_iter(
                layout
                    .read(&places, 4)
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&it| u32::from_le_bytes(it) as usize),
            );
            let longest = layout.loops().1;
            let is_run = |run: &usize| {
                elements.is_multiple_of(*run)
                    && longest.is_multiple_of(*run)
                    && places.iter().step_by(*run).all(|at| at.is_multiple_of(*run))
            };
            let run = (1..=longest).rev().find(is_run).unwrap_or(1);
            let runs = Vec::from_iter(places.iter().step_by(run).map(|at| at / run));
            let inputs = [self.reshaped(input, vec![elements / run, run]), self.ints(&runs)];
            input = self.step(
                builtin::GATHER,
                &inputs,
                vec![runs.len(), run],
                vec![(options::gather::AXIS, 0.into())],
            );
        }
        self.reshape_to(input, output);
    }

    pub(super) fn join(&mut self, &Join { axis, stacks }: &Join, site: Site<'_>) -> Check {
        let mut inputs = site.node.inputs.clone();
        if stacks {
            let options = vec![
                (options::pack::VALUES_COUNT, inputs.len().into()),
                (options::pack::AXIS, axis.into()),
            ];
            self.push(builtin::PACK, &inputs, &site.node.outputs, options);
            return Ok(());
        }
        let options = || vec![(options::concatenation::AXIS, axis.into())];
        while inputs.len() > MOST_JOINED {
            let join = |parts: &[TensorId]| {
                let mut shape = self.graph[parts[0]].shape.clone();
                shape[axis] = parts.iter().map(|&part| self.graph[part].shape[axis]).sum();
                self.step(builtin::CONCATENATION, parts, shape, options())
            };
            inputs = inputs.chunks(MOST_JOINED).map(join).collect();
        }
        self.push(builtin::CONCATENATION, &inputs, &site.node.outputs, options());
        Ok(())
    }

    fn margins(&mut self, margins: &[Margins]) -> TensorId {
        self.ints_in(&[margins.len(), 2], margins.concat())
    }

    pub(super) fn pad(
        &mut self,
        input: TensorId,
        margins: &[Margins],
        value: Option<TensorId>,
    ) -> Simple {
        let inputs = [input, self.margins(margins)].into_iter().chain(value);
        (value.map_or(builtin::PAD, |_| builtin::PADV2), inputs.collect(), vec![])
    }

    pub(super) fn movement(&mut self, site: Site<'_>) -> Result<Option<Simple>, Problem> {
        let mut inputs = site.node.inputs.clone();
        let (builtin, options) = match site.node.op {
            Op::Pad(ref op) => {
                return Ok(Some(self.pad(inputs[0], &op.margins, inputs.get(1).copied())));
            }
            Op::MirrorPad(ref op) => {
                inputs.push(self.margins(&op.margins));
                let mode = if op.repeats_edge {
                    mirror_pad_mode::SYMMETRIC
                } else {
                    mirror_pad_mode::REFLECT
                };
                (builtin::MIRROR_PAD, vec![(options::mirror_pad::MODE, Value::Byte(mode))])
            }
            Op::Resize(Resize { size, bilinear, align_corners, half_pixel }) => {
                use options::{resize_bilinear as smooth, resize_nearest_neighbor as nearest};
                inputs.push(self.ints(&size));
                let (builtin, fields) = match bilinear {
                    true => (
                        builtin::RESIZE_BILINEAR,
                        [smooth::ALIGN_CORNERS, smooth::HALF_PIXEL_CENTERS],
                    ),
                    false => (
                        builtin::RESIZE_NEAREST_NEIGHBOR,
                        [nearest::ALIGN_CORNERS, nearest::HALF_PIXEL_CENTERS],
                    ),
                };
                (
                    builtin,
                    fields.into_iter().zip([align_corners.into(), half_pixel.into()]).collect(),
                )
            }
            Op::Gather(gather) => {
                // TFLM takes no wider indices.
                if let Ok(indices) = site.input(1).integers() {
                    inputs[1] = self.ints_in(
                        &site.input(1).shape,
                        indices.into_iter().map(|index| index as usize),
                    );
                }
                match gather {
                    Gather::Along { axis, batch_axes } => (
                        builtin::GATHER,
                        vec![
                            (options::gather::AXIS, axis.into()),
                            (options::gather::BATCH_DIMS, batch_axes.into()),
                        ],
                    ),
                    Gather::Tuples => (builtin::GATHER_ND, vec![]),
                }
            }
            Op::Slice(ref op) if volume(&op.shape) > 0 => {
                inputs.push(self.ints(&op.shape));
                (builtin::SLICE, vec![])
            }
            Op::Update(_) => (builtin::DYNAMIC_UPDATE_SLICE, vec![]),
            Op::Bitcast(_) => (builtin::BITCAST, vec![]),
            _ => return Ok(None),
        };
        Ok(Some((builtin, inputs, options)))
    }
}
