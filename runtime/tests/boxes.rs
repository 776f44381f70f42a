//! The decoders against float references that decode every box and sort them all.

use dunnock::boxes::{self, Detection, Head, Layout, Yolo};
use dunnock::{Affine, DType, Fault, Quantization, TensorInfo, View};
use fastrand::Rng;

const SIZE: [f64; 2] = [96.0, 64.0];
const ANCHORS: &[[f32; 2]] = &[[10.0, 14.0], [33.0, 23.0], [30.0, 61.0]];

/// A class, a score, and left, top, right and bottom.
type Found = (usize, f64, [f64; 4]);

struct Output {
    shape: Vec<usize>,
    affine: Affine,
    values: Vec<i8>,
}

impl Output {
    fn random(shape: &[usize], affine: Affine, random: &mut Rng) -> Self {
        let values = (0..shape.iter().product()).map(|_| random.i8(..)).collect();
        Self { shape: shape.to_vec(), affine, values }
    }

    fn info(&self) -> TensorInfo<'_> {
        TensorInfo::new("", DType::Int8, &self.shape)
            .quantized(Quantization::PerTensor(self.affine))
    }

    fn reals(&self) -> Vec<f64> {
        self.values.iter().map(|&value| self.affine.dequantize(value.into()).into()).collect()
    }
}

fn assert_same(found: &[Detection], expected: &[Found], context: &str) {
    assert_eq!(found.len(), expected.len(), "{context}");
    // Scores that differ only in their rounding may come in either order.
    for (&(class, score, edges), ranked) in expected.iter().zip(found) {
        let near =
            |ours: f32, exact: f64| (f64::from(ours) - exact).abs() <= 1e-5 * exact.abs().max(1.0);
        let matches = |it: &Detection| {
            let mut sides = [it.left, it.top, it.right, it.bottom].into_iter().zip(edges);
            it.class == class
                && near(it.score, score)
                && sides.all(|(ours, exact)| near(ours, exact))
        };
        assert!(
            near(ranked.score, score) && found.iter().any(matches),
            "{context}: {edges:?} in {found:?}"
        );
    }
}

fn every_box(output: &Output, layout: Layout<'_>) -> Vec<Found> {
    let (mut reals, shape) = (output.reals(), &output.shape);
    let sigmoid = |logit: f64| 1.0 / (1.0 + (-logit).exp());
    let (anchors, fields) = match layout {
        Layout::V3Grid(anchors) | Layout::V5Grid(anchors) => {
            (anchors.len(), shape[3] / anchors.len())
        }
        Layout::V8List => {
            // As a V5List whose objectness is 1.
            let of_box = |index: usize| {
                let mut fields =
                    Vec::from_iter(reals.iter().copied().skip(index).step_by(shape[2]));
                fields.insert(4, 1.0);
                fields
            };
            reals = (0..shape[2]).flat_map(of_box).collect();
            (1, shape[1] + 1)
        }
        _ => (1, shape[shape.len() - 1]),
    };
    let decode = |(index, numbers): (usize, &[f64])| {
        let (cells, cell) = ([shape[2] as f64, shape[1] as f64], index / anchors);
        let corner = [(cell % shape[2]) as f64, (cell / shape[2]) as f64];
        let [(x, width), (y, height)] = [0, 1].map(|axis| {
            let (t, s) = (numbers[axis], numbers[2 + axis]);
            let anchor = f64::from(ANCHORS[index % anchors][axis]) / SIZE[axis];
            match layout {
                Layout::V3Grid(_) => ((sigmoid(t) + corner[axis]) / cells[axis], s.exp() * anchor),
                Layout::V5Grid(_) => (
                    (sigmoid(t) * 2.0 - 0.5 + corner[axis]) / cells[axis],
                    (sigmoid(s) * 2.0).powi(2) * anchor,
                ),
                Layout::XGrid => ((t + corner[axis]) / cells[axis], s.exp() / cells[axis]),
                _ => (t, s),
            }
        });
        let chance = |value: f64| if shape.len() == 4 { sigmoid(value) } else { value };
        let classes = numbers[5..].iter().enumerate().rev();
        let (class, &best) = classes.max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
        let edges = [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0];
        (class, chance(numbers[4]) * chance(best), edges)
    };
    reals.chunks(fields).enumerate().map(decode).collect()
}

fn suppressed(mut all: Vec<Found>, min_score: f64, max_overlap: f64) -> Vec<Found> {
    all.retain(|it| it.1 >= min_score);
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    let area =
        |[left, top, right, bottom]: [f64; 4]| (right - left).max(0.0) * (bottom - top).max(0.0);
    let overlap = |a: [f64; 4], b: [f64; 4]| {
        let both = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
        both / (area(a) + area(b) - both)
    };
    let mut kept = Vec::<Found>::new();
    for found in all {
        if !kept.iter().any(|it| it.0 == found.0 && overlap(it.2, found.2) > max_overlap) {
            kept.push(found);
        }
    }
    kept
}

#[test]
fn every_yolo_layout_gives_the_references_boxes_in_a_list_of_any_length() {
    let layouts = [
        Layout::V3Grid(ANCHORS),
        Layout::V5Grid(ANCHORS),
        Layout::XGrid,
        Layout::V5List,
        Layout::V8List,
    ];
    let mut removed = [0; 5];
    for seed in 0..100 {
        let (mut random, kind) = (Rng::with_seed(seed), seed as usize % 5);
        let (layout, classes) = (layouts[kind], random.usize(1..5));
        let outputs = [2, 4].map(|cells| {
            let logits = Affine::new(0.02 + 0.01 * random.f32(), random.i32(-40..10));
            let fractions = Affine::new(1.0 / 256.0, -128);
            let (shape, affine) = match layout {
                Layout::V5List => (vec![1, 20 * cells, 5 + classes], fractions),
                Layout::V8List => (vec![1, 4 + classes, 20 * cells], fractions),
                Layout::XGrid => (vec![1, 2 * cells, 3 * cells, 5 + classes], logits),
                _ => (vec![1, cells, cells + 1, 3 * (5 + classes)], logits),
            };
            Output::random(&shape, affine, &mut random)
        });
        let (min_score, max_overlap) = (0.1 + 0.5 * random.f32(), 0.1 + 0.5 * random.f32());
        let all = Vec::from_iter(outputs.iter().flat_map(|output| every_box(output, layout)));
        let expected = suppressed(all.clone(), min_score.into(), max_overlap.into());
        removed[kind] += suppressed(all, min_score.into(), 1.0).len() - expected.len();

        let yolo = Yolo::new(96, 64).min_score(min_score).max_overlap(max_overlap);
        let infos = outputs.each_ref().map(Output::info);
        let heads = [0, 1].map(|it| {
            Head::new(View::new(&infos[it], &outputs[it].values).unwrap(), layout).unwrap()
        });
        let (found, context) = (yolo.decode::<200, _>(&heads), &format!("seed {seed}"));
        assert_same(&found, &expected, context);
        assert_eq!(yolo.decode::<5, _>(&heads)[..], found[..found.len().min(5)], "{context}");

        let floats =
            outputs.each_ref().map(|it| Vec::from_iter(it.reals().into_iter().map(|it| it as f32)));
        let infos = outputs.each_ref().map(|it| TensorInfo::new("", DType::Float32, &it.shape));
        let heads = [0, 1]
            .map(|it| Head::new(View::new(&infos[it], &floats[it]).unwrap(), layout).unwrap());
        assert_eq!(yolo.decode::<200, _>(&heads), found, "{context}");
    }
    assert!(removed.iter().all(|&count| count > 20), "too few boxes overlap: {removed:?}");
}

#[test]
fn fomo_gives_the_references_boxes() {
    let mut merged = 0;
    for seed in 0..100 {
        let mut random = Rng::with_seed(seed);
        let shape @ [_, rows, columns, classes] =
            [1, random.usize(1..12), random.usize(1..12), random.usize(2..5)];
        let output = Output::random(&shape, Affine::new(1.0 / 256.0, -128), &mut random);
        let min_score = 0.75 + 0.2 * random.f32();
        let cells = output.reals().into_iter().enumerate().map(|(index, score)| {
            let (x, y) = ((index / classes % columns) as f64, (index / classes / columns) as f64);
            (index % classes, score, [x, y, x + 1.0, y + 1.0])
        });
        let mut cells: Vec<Found> =
            cells.filter(|it| it.0 > 0 && it.1 >= f64::from(min_score)).collect();
        cells.sort_by(|a, b| b.1.total_cmp(&a.1));

        let mut expected = Vec::<Found>::new();
        let join = |a: [f64; 4], b: [f64; 4]| {
            [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]
        };
        let touch =
            |a: [f64; 4], b: [f64; 4]| a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];
        for &(class, score, mut edges) in &cells {
            if expected.iter().any(|it| it.0 == class && join(it.2, edges) == it.2) {
                merged += 1;
                continue;
            }
            while let Some(next) = cells
                .iter()
                .find(|it| it.0 == class && touch(edges, it.2) && join(edges, it.2) != edges)
            {
                edges = join(edges, next.2);
            }
            expected.push((class, score, edges));
        }
        for (.., edges) in &mut expected {
            *edges = std::array::from_fn(|edge| edges[edge] / [columns, rows][edge % 2] as f64);
        }
        let info = output.info();
        let grid = View::new(&info, &output.values).unwrap();
        let found = boxes::fomo::<100, _>(grid, min_score).unwrap();
        assert_same(&found, &expected, &format!("seed {seed}"));
        assert_eq!(boxes::fomo::<3, _>(grid, min_score).unwrap()[..], found[..found.len().min(3)]);
    }
    assert!(merged > 100, "only {merged} cells were merged");
}

#[test]
fn a_list_in_pixels_gives_fractions_and_a_nan_gives_nothing() {
    let info = TensorInfo::new("", DType::Float32, &[1, 2, 6]);
    let values = [48.0, 16.0, 24.0, 32.0, 1.0, 0.5, f32::NAN, 0.0, 1.0, 1.0, 1.0, 1.0];
    let head = Head::new(View::new(&info, &values).unwrap(), Layout::V5List).unwrap();
    let found = Yolo::new(96, 64).in_pixels().decode::<4, _>(&[head]);
    assert_same(&found, &[(0, 0.5, [0.375, 0.0, 0.625, 0.5])], "in pixels");
}

#[test]
fn an_output_of_another_shape_is_a_fault() {
    let output = Output::random(&[1, 2, 2, 16], Affine::new(1.0, 0), &mut Rng::with_seed(0));
    let info = output.info();
    for layout in [Layout::V3Grid(ANCHORS), Layout::V5Grid(&[]), Layout::V5List, Layout::V8List] {
        let head = Head::new(View::new(&info, &output.values).unwrap(), layout);
        assert_eq!(head.err(), Some(Fault::Shape), "{layout:?}");
    }
}
