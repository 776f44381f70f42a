//! Runs a node on the host, with the kernels that would have run on the device.

#[cfg(feature = "tools")]
pub mod batch;

use dunnock_core::Fault;
use dunnock_kernels::schedule::Memory;

use crate::base::Problem;
use crate::ir::{Node, Site};
use crate::lower;
use crate::plan::{self, AlignedBytes, Planned};
use crate::select::Candidates;
use crate::target::Target;
use crate::task::{Goal, Lowering};

/// A node whose inputs are all constant, ready to run whatever its guard says.
pub struct Evaluation(Planned);

impl Evaluation {
    pub fn new(site: Site<'_>) -> Result<Self, Problem> {
        let mut lowering = Lowering::new(Goal::fastest(Target::HOST), 0);
        let unguarded = Node { guard: None, ..site.node.clone() };
        lower::node(site.graph.site(&unguarded), 0, &Candidates::default(), &mut lowering)?;
        Ok(Self(plan::apart(&lowering.finish(&[], &site.outputs().collect::<Vec<_>>(), 0))))
    }

    /// The estimated time of [`run`](Self::run).
    pub fn cycles(&self) -> f64 {
        self.0.cycles
    }

    /// The memory that [`run`](Self::run) takes.
    pub fn bytes(&self) -> usize {
        self.0.plan.arena_bytes
    }

    /// The bytes of each output.
    pub fn run(&self) -> Result<Vec<Vec<u8>>, Fault> {
        let mut arena = AlignedBytes::zeroed(self.bytes());
        self.0.plan.run(&mut Memory { arena: arena.bytes_mut(), state: &mut [] })?;
        Ok(self.0.outputs.iter().map(|span| arena.bytes()[span.clone()].to_vec()).collect())
    }
}
