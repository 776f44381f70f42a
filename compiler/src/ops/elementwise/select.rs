//! SELECT and SELECT_V2.

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_core::DType;
use dunnock_kernels::general::elementwise as kernels;

use super::Broadcast;
use super::broadcast::common_shape;
use crate::graph::Tensor;
use crate::lower::Lowering;
use crate::ops::{Check, Operator, Problem, Registration, Shape, Site};
use crate::task::{Cost, Kernel, Task};

pub const OPERATORS: &[Registration] = &[
    Registration::new("SELECT", Registration::ANY_TYPE, |_| Ok(Rc::new(Select { by_row: true })))
        .inputs(3, 3)
        .subject(1),
    Registration::new("SELECT_V2", Registration::ANY_TYPE, |_| {
        Ok(Rc::new(Select { by_row: false }))
    })
    .inputs(3, 3)
    .subject(1),
];

struct Select {
    /// Whether a vector of flags runs along the first axis, as in SELECT, and not the last.
    by_row: bool,
}

impl Select {
    /// The flags, in the shape that broadcasts.
    fn flags(&self, site: Site<'_>) -> Tensor {
        let mut flags = site.input(0).clone();
        if self.by_row && flags.rank() == 1 {
            flags.shape.resize(site.input(1).rank().max(1), 1);
        }
        flags
    }
}

impl Operator for Select {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![common_shape([site.input(1), site.input(2), &self.flags(site)].into_iter())?])
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (flags, first) = (site.input(0), site.input(1));
        let alike =
            [site.input(2), site.output(0)].map(|tensor| tensor.expect_type(&[first.dtype]));
        [flags.expect_type(&[DType::Bool])].into_iter().chain(alike).collect()
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (output, flags) = (site.output(0), self.flags(site));
        let inputs = [&flags, site.input(1), site.input(2)];
        let broadcast = Broadcast::new(&output.shape, inputs.map(|input| &input.shape[..]))?;
        let Broadcast { grid, missing } = broadcast;
        let size = output.dtype.bytes(1);
        let kernel: Rc<dyn Kernel> = match size {
            1 => Rc::new(kernels::Select::<u8> { grid, missing, types: PhantomData }),
            2 => Rc::new(kernels::Select::<u16> { grid, missing, types: PhantomData }),
            4 => Rc::new(kernels::Select::<u32> { grid, missing, types: PhantomData }),
            _ => Rc::new(kernels::Select::<i64> { grid, missing, types: PhantomData }),
        };
        let cost = Cost::per_unit(20.0 + broadcast.overhead());
        let mut task = Task::shared(kernel, output.elements(), cost).in_place();
        for (index, input) in inputs.into_iter().enumerate() {
            task.inputs.push(broadcast.input(index, lowering.view(input)));
        }
        let output = lowering.view(output).linear(size);
        lowering.push(task.write(output));
        Ok(())
    }
}
