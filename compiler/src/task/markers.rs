//! The types by which generated code names the shapes of its tuned loops.

use std::any::Any;
use std::collections::HashMap;

use dunnock_kernels::tuned::{Routine, Shape};

use super::{Literal, TypePath};

/// One marker type for each distinct shape in the literals so far.
#[derive(Default)]
pub struct Markers {
    by_literal: HashMap<String, String>,
    shapes: Vec<Box<dyn Any>>,
    /// The declarations that have not been taken yet.
    pending: Vec<Declaration>,
}

/// `struct <name>; impl Marker<<shape>> for <name> { const SHAPE: <shape> = <value>; }`
#[derive(Clone)]
pub struct Declaration {
    /// The marker's name.
    pub name: String,
    /// The path of the loop's type.
    pub shape: String,
    /// The shape's literal.
    pub value: String,
}

impl Markers {
    /// The distinct shapes of one loop.
    pub fn shapes<S: Any>(&self) -> impl Iterator<Item = &S> {
        self.shapes.iter().filter_map(|shape| shape.downcast_ref())
    }

    /// The distinct shapes of every loop, in the order of their declarations.
    pub fn all(&self) -> impl Iterator<Item = &dyn Any> {
        self.shapes.iter().map(|shape| &**shape)
    }

    /// The name of the marker for `shape`, such as `Gemm3`.
    pub(crate) fn name<S: Any + Copy + Literal + TypePath>(&mut self, shape: &S) -> String {
        let value = shape.literal(self);
        let declare = |value: &String| {
            let job = S::NAME.rsplit("::").next().unwrap_or_default();
            let name = format!("{job}Shape{}", self.shapes.len());
            self.shapes.push(Box::new(*shape));
            let declaration =
                Declaration { name: name.clone(), shape: S::type_path(), value: value.clone() };
            self.pending.push(declaration);
            name
        };
        self.by_literal.entry(value).or_insert_with_key(declare).clone()
    }

    /// The markers that are new since the last call.
    pub fn take_new(&mut self) -> Vec<Declaration> {
        std::mem::take(&mut self.pending)
    }
}

impl<S: Shape + Literal + TypePath> Literal for Routine<S> {
    fn literal(&self, markers: &mut Markers) -> String {
        format!("{}::routine::<{}>()", S::type_path(), markers.name(self.shape()))
    }
}
