//! Tensors that must be treated alike.

use crate::ir::TensorId;

/// Disjoint sets, each known by one of its members.
pub struct Sets(Vec<TensorId>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    pub fn of(&mut self, mut id: TensorId) -> TensorId {
        while self.0[id] != id {
            self.0[id] = self.0[self.0[id]];
            id = self.0[id];
        }
        id
    }

    pub fn join(&mut self, ids: impl IntoIterator<Item = TensorId>) {
        let mut first = None;
        for id in ids {
            let set = self.of(id);
            self.0[set] = *first.get_or_insert(set);
        }
    }
}
