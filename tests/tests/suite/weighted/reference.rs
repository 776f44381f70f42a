//! Weighted layers by their textbook definitions, in `f64`.

use dunnock_tests::model::{Field, Op, op};
use fastrand::Rng;

/// A layer, as the products that each of its outputs sums.
pub struct Definition {
    pub op: Op,
    pub options: Vec<(u16, Field)>,
    /// The shapes of the input, the weights and the output.
    pub shapes: [Vec<usize>; 3],
    /// The axis of the weights that has the output's channels.
    pub channel_axis: usize,
    /// The flat indices of an input and a weight, and of the output that their product adds to.
    pub products: Vec<[usize; 3]>,
}

/// Every position in `shape`, in order.
pub fn positions<const N: usize>(shape: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    (0..shape.iter().product()).map(move |index: usize| {
        std::array::from_fn(|axis| {
            index / shape[axis + 1..].iter().product::<usize>() % shape[axis]
        })
    })
}

fn flat<const N: usize>(shape: [usize; N], position: [usize; N]) -> usize {
    shape.iter().zip(position).fold(0, |index, (length, at)| index * length + at)
}

/// A filter that slides along one axis.
struct Slide {
    long: usize,
    short: usize,
    filter: usize,
    stride: usize,
    dilation: usize,
    /// A window's position, one of its taps, and the cell under that.
    contacts: Vec<[usize; 3]>,
}

impl Slide {
    fn draw(rng: &mut Rng, same: bool, most_dilation: usize) -> Self {
        let (filter, stride, dilation) =
            (rng.usize(1..=3), rng.usize(1..=3), rng.usize(1..=most_dilation));
        let long = rng.usize(1..=5) + if same { 0 } else { (filter - 1) * dilation };
        Self::new(same, long, [filter, stride, dilation])
    }

    fn new(same: bool, long: usize, [filter, stride, dilation]: [usize; 3]) -> Self {
        let reach = (filter - 1) * dilation;
        let short = if same { long } else { long - reach }.div_ceil(stride);
        let before =
            if same { ((short - 1) * stride + reach + 1).saturating_sub(long) / 2 } else { 0 };
        let contacts = positions([short, filter]).filter_map(|[window, tap]| {
            let cell = (window * stride + tap * dilation).checked_sub(before)?;
            (cell < long).then_some([window, tap, cell])
        });
        Self { long, short, filter, stride, dilation, contacts: contacts.collect() }
    }
}

/// Each pair of a contact down and one across.
fn contacts(rows: &Slide, columns: &Slide) -> Vec<[[usize; 3]; 2]> {
    rows.contacts
        .iter()
        .flat_map(|&row| columns.contacts.iter().map(move |&column| [row, column]))
        .collect()
}

fn options(same: bool, numbers: &[(u16, usize)]) -> Vec<(u16, Field)> {
    let numbers = numbers.iter().map(|&(id, value)| (id, Field::Int(value as i32)));
    numbers.chain([(0, Field::Byte((!same).into()))]).collect()
}

pub fn conv(rng: &mut Rng) -> Definition {
    grouped(rng, false)
}

pub fn depthwise(rng: &mut Rng) -> Definition {
    grouped(rng, true)
}

fn grouped(rng: &mut Rng, depthwise: bool) -> Definition {
    let (same, batch) = (rng.bool(), rng.usize(1..=2));
    let [rows, columns] = [(); 2].map(|()| Slide::draw(rng, same, 2));
    let [groups, inputs, outputs] =
        if depthwise { [6, 1, 3] } else { [2, 4, 10] }.map(|most| rng.usize(1..=most));
    let input = [batch, rows.long, columns.long, groups * inputs];
    let output = [batch, rows.short, columns.short, groups * outputs];
    let [first, last] = if depthwise { [1, output[3]] } else { [output[3], inputs] };
    let weights = [first, rows.filter, columns.filter, last];
    let mut products = Vec::new();
    for [[y, row_tap, row], [x, column_tap, column]] in contacts(&rows, &columns) {
        for [image, to, from] in positions([batch, output[3], inputs]) {
            let [first, last] = if depthwise { [0, to] } else { [to, from] };
            products.push([
                flat(input, [image, row, column, to / outputs * inputs + from]),
                flat(weights, [first, row_tap, column_tap, last]),
                flat(output, [image, y, x, to]),
            ]);
        }
    }
    let mut numbers = vec![(1, columns.stride), (2, rows.stride)];
    let (op, channel_axis) = if depthwise {
        numbers.extend([(3, outputs), (5, columns.dilation), (6, rows.dilation)]);
        (op::DEPTHWISE_CONV_2D, 3)
    } else {
        numbers.extend([(4, columns.dilation), (5, rows.dilation)]);
        (op::CONV_2D, 0)
    };
    let shapes = [input, weights, output].map(Vec::from);
    Definition { op, options: options(same, &numbers), shapes, channel_axis, products }
}

/// A convolution run backwards: the windows are the inputs, and the cells are the outputs.
pub fn transposed(rng: &mut Rng) -> Definition {
    let (same, [batch, inputs, outputs]) = (rng.bool(), [2, 4, 10].map(|most| rng.usize(1..=most)));
    let slides = [(); 2].map(|()| Slide::draw(rng, same, 1));
    transposed_over(same, slides, [batch, inputs, outputs])
}

/// One that is large enough for each phase of its rows to be a convolution of its own.
pub fn large_transposed(rng: &mut Rng) -> Definition {
    let (same, [filter, stride]) = (rng.bool(), [[3, 2], [5, 2], [4, 3], [5, 3]][rng.usize(..4)]);
    let slides = [
        Slide::new(same, 6 * stride, [filter, stride, 1]),
        Slide::new(same, rng.usize(12..15), [3, 2, 1]),
    ];
    transposed_over(same, slides, [2, 16, 16])
}

fn transposed_over(
    same: bool,
    [rows, columns]: [Slide; 2],
    [batch, inputs, outputs]: [usize; 3],
) -> Definition {
    let input = [batch, rows.short, columns.short, inputs];
    let weights = [outputs, rows.filter, columns.filter, inputs];
    let output = [batch, rows.long, columns.long, outputs];
    let mut products = Vec::new();
    for [[y, row_tap, row], [x, column_tap, column]] in contacts(&rows, &columns) {
        products.extend(positions([batch, outputs, inputs]).map(|[image, to, from]| {
            let weight = flat(weights, [to, row_tap, column_tap, from]);
            [flat(input, [image, y, x, from]), weight, flat(output, [image, row, column, to])]
        }));
    }
    let options = options(same, &[(1, columns.stride), (2, rows.stride)]);
    let shapes = [input, weights, output].map(Vec::from);
    Definition { op: op::TRANSPOSE_CONV, options, shapes, channel_axis: 0, products }
}

pub fn conv_3d(rng: &mut Rng) -> Definition {
    let (same, [batch, inputs, outputs]) = (rng.bool(), [2, 2, 3].map(|most| rng.usize(1..=most)));
    let [planes, rows, columns] = [(); 3].map(|()| Slide::draw(rng, same, 2));
    let input = [batch, planes.long, rows.long, columns.long, inputs];
    let weights = [planes.filter, rows.filter, columns.filter, inputs, outputs];
    let output = [batch, planes.short, rows.short, columns.short, outputs];
    let mut products = Vec::new();
    for [[y, row_tap, row], [x, column_tap, column]] in contacts(&rows, &columns) {
        for &[z, plane_tap, plane] in &planes.contacts {
            products.extend(positions([batch, outputs, inputs]).map(|[image, to, from]| {
                let weight = flat(weights, [plane_tap, row_tap, column_tap, from, to]);
                [
                    flat(input, [image, plane, row, column, from]),
                    weight,
                    flat(output, [image, z, y, x, to]),
                ]
            }));
        }
    }
    let fields = [(1, &planes), (2, &columns), (3, &rows)];
    let numbers = fields.map(|(id, slide)| [(id, slide.stride), (id + 4, slide.dilation)]);
    let (options, shapes) =
        (options(same, numbers.as_flattened()), [input, weights, output].map(Vec::from));
    Definition { op: op::CONV_3D, options, shapes, channel_axis: 4, products }
}

pub fn dense(rng: &mut Rng) -> Definition {
    let [rows, depth, outputs] = [3, 40, 20].map(|most| rng.usize(1..=most));
    let products = positions([rows, outputs, depth])
        .map(|[row, to, from]| [row * depth + from, to * depth + from, row * outputs + to]);
    let shapes = [[rows, depth], [outputs, depth], [rows, outputs]].map(Vec::from);
    let products = products.collect();
    Definition { op: op::FULLY_CONNECTED, options: Vec::new(), shapes, channel_axis: 0, products }
}

pub fn matmul(rng: &mut Rng) -> Definition {
    let [batch, rows, depth, columns] = [3, 4, 12, 10].map(|most| rng.usize(1..=most));
    let adjoints = [rng.bool(), rng.bool()];
    let stored = |side: usize, [matrix, down, across]: [usize; 3]| {
        if adjoints[side] { [matrix, across, down] } else { [matrix, down, across] }
    };
    let [lefts, rights] = [[batch, batch], [1, batch], [batch, 1]][rng.usize(..3)];
    let (left, right) = (stored(0, [lefts, rows, depth]), stored(1, [rights, depth, columns]));
    let output = [batch, rows, columns];
    let products = positions([batch, rows, columns, depth]).map(|[matrix, row, column, step]| {
        [
            flat(left, stored(0, [matrix % lefts, row, step])),
            flat(right, stored(1, [matrix % rights, step, column])),
            flat(output, [matrix, row, column]),
        ]
    });
    Definition {
        op: op::BATCH_MATMUL,
        options: (0..).zip(adjoints.map(Field::Bool)).collect(),
        shapes: [left, right, output].map(Vec::from),
        channel_axis: if adjoints[1] { 1 } else { 2 },
        products: products.collect(),
    }
}
