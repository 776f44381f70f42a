//! What the tensors of one pass through a subgraph stand for.

use std::collections::HashMap;

use super::Importer;
use super::file::{ModelFile, Subgraph};
use crate::base::Problem;
use crate::ir::{Contents, Tensor, TensorId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Tensor(TensorId),
    /// The handle of a resource variable.
    Variable(usize),
    /// The result of something whose problem has been reported.
    Unknown,
}

pub struct Scope<'a> {
    pub index: i32,
    pub subgraph: Subgraph<'a>,
    /// What must be true for this pass to run.
    pub guard: Option<TensorId>,
    pub depth: usize,
    values: HashMap<i32, Value>,
}

impl<'a> Scope<'a> {
    pub fn new(
        file: &ModelFile<'a>,
        index: i32,
        guard: Option<TensorId>,
        depth: usize,
    ) -> Result<Self, Problem> {
        Ok(Self { index, subgraph: file.subgraph(index)?, guard, depth, values: HashMap::new() })
    }

    pub fn bind(&mut self, index: i32, value: Value) {
        self.values.insert(index, value);
    }

    pub fn holds(&self, index: i32) -> bool {
        self.values.contains_key(&index)
    }

    pub fn tensor(&self, index: i32) -> Option<TensorId> {
        match self.values.get(&index)? {
            Value::Tensor(id) => Some(*id),
            _ => None,
        }
    }
}

impl<'a> Importer<'a> {
    /// Tensor `index` as the file declares it.
    pub(super) fn declared(&mut self, scope: &Scope<'a>, index: i32) -> Result<Tensor, Problem> {
        self.builder.count_tensor_use()?;
        let tensor = scope.subgraph.tensor(index)?.read(self.file)?;
        let data = if tensor.contents == Contents::Computed { 0 } else { tensor.bytes() };
        self.builder.count_constant(data + size_of_val(&*tensor.quantization)).map(|()| tensor)
    }

    /// The same for the output of an operator.
    pub(super) fn declared_output(
        &mut self,
        scope: &Scope<'a>,
        index: i32,
    ) -> Result<Tensor, Problem> {
        let tensor = self.declared(scope, index)?;
        match tensor.contents {
            Contents::Computed => Ok(tensor),
            _ => Err(Problem::malformed("an output is a constant or a variable").on(&tensor)),
        }
    }

    /// What reading tensor `index` gives at this point.
    pub(super) fn value(&mut self, scope: &Scope<'a>, index: i32) -> Result<Value, Problem> {
        self.builder.count_tensor_use()?;
        if let Some(&value) = scope.values.get(&index) {
            return Ok(value);
        }
        if let Some(&id) = self.progress.persistent.get(&(scope.index, index)) {
            return Ok(Value::Tensor(id));
        }
        let mut tensor = self.declared(scope, index)?;
        if tensor.contents == Contents::Computed {
            if tensor.elements() > 0 {
                let what = "it is read before anything writes it, as in a cycle";
                return Err(Problem::malformed(what).on(&tensor));
            }
            tensor = tensor.holding::<u8>(&[]);
        }
        let id = self.builder.graph.add(tensor);
        self.progress.persistent.insert((scope.index, index), id);
        Ok(Value::Tensor(id))
    }

    pub(super) fn values(
        &mut self,
        scope: &Scope<'a>,
        indices: &[i32],
    ) -> Result<Vec<Value>, Problem> {
        indices.iter().map(|&index| self.value(scope, index)).collect()
    }
}
