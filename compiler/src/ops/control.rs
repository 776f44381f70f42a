//! The nodes that the importer makes of control flow and variables.

use dunnock_kernels::general::control::branch;

use super::{Check, Operator, Problem, Shape, Site};
use crate::lower::Lowering;
use crate::task::{Cost, Task, literal};

literal!(general::control::branch::Branch {});

/// The input's bytes as another tensor. Of a state, it takes a copy.
pub struct Identity;

impl Operator for Identity {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![site.output(0).shape.clone()])
    }

    fn verify(&self, _: Site<'_>) -> Vec<Check> {
        Vec::new()
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let input = lowering.view(site.input(0));
        lowering.alias(site.output(0), input);
        Ok(())
    }

    fn has_effects(&self, _: Site<'_>) -> bool {
        false
    }
}

/// Stores input 1 in the state that is input 0.
pub struct Assign;

impl Operator for Assign {
    fn shapes(&self, _: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(Vec::new())
    }

    fn verify(&self, _: Site<'_>) -> Vec<Check> {
        Vec::new()
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let (state, value) = (lowering.view(site.input(0)), lowering.view(site.input(1)));
        lowering.copy(value, state);
        Ok(())
    }
}

/// Makes the guards of an IF's two branches, from its condition and its own guard if it has one.
pub struct Branch;

impl Operator for Branch {
    fn shapes(&self, _: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(vec![Vec::new(); 2])
    }

    fn verify(&self, _: Site<'_>) -> Vec<Check> {
        Vec::new()
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        let enabled = match site.optional(1) {
            Some(guard) => lowering.view(guard),
            None => lowering.constant(&[1u8]),
        };
        let task = Task::new(branch::Branch {}, 1, Cost::per_unit(20.0))
            .read(lowering.view(site.input(0)).whole())
            .read(enabled.whole())
            .write(lowering.view(site.output(0)).whole())
            .write(lowering.view(site.output(1)).whole());
        lowering.push(task);
        Ok(())
    }
}

/// The result of whichever branch ran. Its inputs are the two results, then the two guards.
pub struct Merge;

impl Operator for Merge {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (then, otherwise) = (site.input(0), site.input(1));
        if (then.dtype, &then.shape) != (otherwise.dtype, &otherwise.shape) {
            let what =
                format!("its branches give {} and {}", then.describe(), otherwise.describe());
            return Err(Problem::new(what, "Make both give one type and shape.").on(then));
        }
        Ok(vec![then.shape.clone()])
    }

    fn verify(&self, _: Site<'_>) -> Vec<Check> {
        Vec::new()
    }

    fn lower(&self, site: Site<'_>, lowering: &mut Lowering) -> Check {
        for branch in 0..2 {
            let copy =
                Task::transfer(lowering.view(site.input(branch)), lowering.view(site.output(0)));
            let guard = Some(lowering.view(site.input(2 + branch)));
            lowering.push(Task { guard, ..copy });
        }
        Ok(())
    }
}
