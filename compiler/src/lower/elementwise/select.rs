//! A choice between two tensors, by the size of their elements alone.

use std::marker::PhantomData;
use std::rc::Rc;

use dunnock_kernels::general::elementwise as kernels;

use super::Broadcast;
use crate::ir::elementwise::Select;
use crate::ir::{Check, Site};
use crate::task::{Cost, Kernel, Lowering, Task};

pub fn lower(op: &Select, site: Site<'_>, lowering: &mut Lowering) -> Check {
    let (output, flags) = (site.output(0), op.flags(site));
    let inputs = [&flags, site.input(0), site.input(1)];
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
