//! Which kernels and loops a set of cases reaches.

use std::any::Any;
use std::rc::Rc;

use dunnock_compiler::tooling::{Kernel, Markers, Target};

use super::{Layer, compile};

/// What the compiler selects for a model that holds some layers.
pub struct Selection {
    kernels: Vec<Rc<dyn Kernel>>,
    markers: Markers,
}

impl Selection {
    /// Every kernel, of whatever type.
    pub fn into_kernels(self) -> Vec<Rc<dyn Kernel>> {
        self.kernels
    }

    /// Compiles all `layers` as one model.
    pub fn new(layers: &[Layer], target: impl Into<Target>) -> Self {
        let groups = compile(layers, target).plan.groups;
        let kernels: Vec<_> =
            groups.into_iter().flat_map(|group| group.steps).map(|step| step.kernel).collect();
        let mut markers = Markers::default();
        for kernel in &kernels {
            kernel.literal(&mut markers);
        }
        Self { kernels, markers }
    }

    /// Checks that some layer takes each of the kernels, which are named as in `dsp::Conv`.
    #[track_caller]
    pub fn assert_has(&self, names: &[&str]) {
        for name in names {
            let taken = self.kernels.iter().any(|kernel| kernel.name() == *name);
            assert!(taken, "no layer takes {name}");
        }
    }

    /// The kernels of one type.
    pub fn kernels<K: Any>(&self) -> impl Iterator<Item = &K> {
        self.kernels.iter().filter_map(|kernel| (&**kernel as &dyn Any).downcast_ref())
    }

    /// The distinct shapes of one loop.
    pub fn shapes<S: Any>(&self) -> impl Iterator<Item = &S> {
        self.markers.shapes()
    }
}
