//! The digits' network, from kernels alone. Every layer is checked and prepared at build time.

use dunnock_core::{Fault, View, ViewMut};
use dunnock_kernels::checked;
use dunnock_kernels::convolution::{Activation, Conv2d, Options, Padding};
use dunnock_kernels::dense::Dense;
use dunnock_kernels::pooling::Pool2d;
use dunnock_kernels::softmax::Softmax;

use crate::tensors::*;

const RELU: Options = Options::new(Padding::Same).activation(Activation::Relu);
const HALVE: Options = Options::new(Padding::Valid).stride(2, 2);

const CONV_1: Conv2d<8> = checked!(Conv2d::new(&IMAGE, FIRST, &FIRST_BIAS, &EDGES, RELU));
const CONV_2: Conv2d<16> = checked!(Conv2d::new(&EDGES, SECOND, &SECOND_BIAS, &SHAPES, RELU));
const POOL: Pool2d = checked!(Pool2d::max(&SHAPES, [2, 2], &POOLED, HALVE));
const DENSE: Dense<10> = checked!(Dense::new(&POOLED, LAST, &LAST_BIAS, &LOGITS, Activation::None));
const SOFTMAX: Softmax = checked!(Softmax::new(&LOGITS, &SCORES));

/// The score of each digit.
pub fn classify(image: &[i8; IMAGE.elements()]) -> Result<[i8; SCORES.elements()], Fault> {
    let (mut edges, mut shapes) = ([0; EDGES.elements()], [0; SHAPES.elements()]);
    let (mut pooled, mut logits, mut scores) = ([0; POOLED.elements()], [0; 10], [0; 10]);
    CONV_1.run(View::new(&IMAGE, image)?, ViewMut::new(&EDGES, &mut edges)?)?;
    CONV_2.run(View::new(&EDGES, &edges)?, ViewMut::new(&SHAPES, &mut shapes)?)?;
    POOL.run(View::new(&SHAPES, &shapes)?, ViewMut::new(&POOLED, &mut pooled)?)?;
    DENSE.run(View::new(&POOLED, &pooled)?, ViewMut::new(&LOGITS, &mut logits)?)?;
    SOFTMAX.run(View::new(&LOGITS, &logits)?, ViewMut::new(&SCORES, &mut scores)?)?;
    Ok(scores)
}
