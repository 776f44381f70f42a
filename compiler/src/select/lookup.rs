//! Picks the kernel for a table of bytes.

use std::rc::Rc;

use dunnock_kernels::{general, tuned};

use crate::target::{Isa, Target};
use crate::task::{Kernel, literal};

literal!(general::elementwise::Lookup {});
literal!(tuned::helium::Lookup {});

/// The kernel, and the cycles of a byte.
pub fn lookup(target: &Target) -> (Rc<dyn Kernel>, f64) {
    match target.isa {
        Isa::Helium => (Rc::new(tuned::helium::Lookup {}), 0.8),
        _ => (Rc::new(general::elementwise::Lookup {}), 5.0),
    }
}
