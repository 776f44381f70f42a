//! What branches, variables and the user's own functions become.

use std::ops::{Range, RangeInclusive};

use dunnock_core::DType;
use dunnock_kernels::base::{MAX_INPUTS, MAX_OUTPUTS};

use super::{ANY_TYPE, Check, Rules, Shape, Site, Tensor, volume};
use crate::base::Problem;

/// The values that a state has at this point, in a tensor that does not change afterwards.
#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    pub shape: Shape,
}

impl Rules for Read {
    fn passed_inputs(&self) -> usize {
        1
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        site.input(0).expect_elements(volume(&self.shape)).map(|()| vec![self.shape.clone()])
    }
}

/// Stores input 1 in the state that is input 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assign;

impl Rules for Assign {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        site.input(1).expect_elements(site.input(0).elements()).map(|()| Vec::new())
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        vec![site.input(0).expect_state(), site.input(1).expect_type(&[site.input(0).dtype])]
    }
}

/// Stores input 1 in a part of the state that is input 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Store {
    /// The part's first element.
    pub offset: usize,
}

impl Rules for Store {
    fn inputs(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        expect_part(site.input(0), self.offset + site.input(1).elements())
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        Assign.verify(site)
    }
}

/// Drops the oldest values in a part of a state, and moves the others to the part's front.
#[derive(Clone, Debug, PartialEq)]
pub struct Shift {
    /// The part's elements.
    pub span: Range<usize>,
    /// How many are dropped. As many at the end are then stale, until a [`Store`] replaces them.
    pub distance: usize,
}

impl Rules for Shift {
    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        expect_part(site.input(0), self.span.end)
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        vec![site.input(0).expect_state()]
    }
}

fn expect_part(state: &Tensor, end: usize) -> Result<Vec<Shape>, Problem> {
    state.expect_elements(end.max(state.elements())).map(|()| Vec::new())
}

/// Ends the run with a fault unless its input has these values.
#[derive(Clone, Debug, PartialEq)]
pub struct Expect {
    pub values: Vec<i32>,
}

impl Rules for Expect {
    fn types(&self) -> &'static [DType] {
        &[DType::Int32]
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        site.input(0).expect_elements(self.values.len()).map(|()| Vec::new())
    }
}

/// Makes the guards of two branches, from a condition and the guard around both if there is one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Branch;

impl Rules for Branch {
    fn inputs(&self) -> RangeInclusive<usize> {
        1..=2
    }

    fn types(&self) -> &'static [DType] {
        &[DType::Bool]
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        site.input(0).expect_elements(1).map(|()| vec![Vec::new(); 2])
    }
}

/// The result of whichever branch ran. Its inputs are the two results, then the two guards.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Merge;

impl Rules for Merge {
    fn inputs(&self) -> RangeInclusive<usize> {
        4..=4
    }

    fn shapes(&self, site: Site<'_>) -> Result<Vec<Shape>, Problem> {
        let (then, otherwise) = (site.input(0), site.input(1));
        if (then.dtype, &then.shape) != (otherwise.dtype, &otherwise.shape) {
            let what =
                format!("its branches give {} and {}", then.describe(), otherwise.describe());
            return Err(Problem::new(what, "Make both give one type and shape.").on(then));
        }
        Ok(vec![then.shape.clone()])
    }
}

/// A call of a Rust function in the user's firmware.
#[derive(Clone, Debug, PartialEq)]
pub struct Custom {
    /// The function's path.
    pub function: String,
    /// Whether it takes all tensors in one argument, as a shim for C does, and not a view of each.
    pub untyped: bool,
    /// Passed to the function as they are.
    pub options: Vec<u8>,
    /// The outputs' shapes, which no rule can infer.
    pub shapes: Vec<Shape>,
}

impl Rules for Custom {
    fn inputs(&self) -> RangeInclusive<usize> {
        0..=usize::MAX
    }

    fn shapes(&self, _: Site<'_>) -> Result<Vec<Shape>, Problem> {
        Ok(self.shapes.clone())
    }

    fn verify(&self, site: Site<'_>) -> Vec<Check> {
        let (function, inputs, outputs) =
            (&self.function, site.inputs().len(), site.outputs().len());
        if !is_path(function) {
            return vec![Err(Problem::new(
                format!("{function:?} is not the path of a Rust function"),
                "Give `Build::custom_op` a path such as \"crate::ops::noise_gate\".",
            ))];
        }
        if inputs > MAX_INPUTS || outputs > MAX_OUTPUTS {
            let what = format!(
                "it has {inputs} inputs and {outputs} outputs, and a custom operator can have \
                 {MAX_INPUTS} and {MAX_OUTPUTS}"
            );
            return vec![Err(Problem::new(what, "Join some tensors, or split the operator."))];
        }
        let check = |tensor: &Tensor| {
            tensor.expect_type(ANY_TYPE)?;
            match tensor.quantization.len() {
                0 => Ok(()),
                _ => tensor.channel_affines(tensor.quantized_axis).map(drop),
            }
        };
        site.inputs().chain(site.outputs()).map(check).collect()
    }
}

/// Whether `text` is a crate's name and further identifiers, joined by `::`. Nothing else may reach
/// the generated source.
fn is_path(text: &str) -> bool {
    let is_identifier = |segment: &str| {
        let name = segment.strip_prefix("r#").unwrap_or(segment);
        name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let text = text.strip_prefix("::").unwrap_or(text);
    text.contains("::") && text.split("::").all(is_identifier)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_reach_the_generated_source() {
        for path in ["crate::gate", "::dsp::filters::r#loop", "my_ops::größe_2"] {
            assert!(is_path(path), "{path}");
        }
        for text in ["", "gate", "crate::", "crate::2", "crate::f(); g", "a::b c", "crate::f::<u8>"]
        {
            assert!(!is_path(text), "{text}");
        }
    }
}
