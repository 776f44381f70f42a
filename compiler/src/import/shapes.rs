//! The shapes of inputs whose file leaves some axes unknown.

use crate::base::Problem;
use crate::ir::Shape;

/// The shape of one input, for [`Build::input_shape`](crate::Build::input_shape).
///
/// It is made from the lengths alone, as in `[1, 96, 96, 3]`, or from the input's name and the
/// lengths, as in `("image", [1, 96, 96, 3])`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputShape {
    /// The input's name in the signature, or its tensor's.
    #[doc(hidden)]
    pub name: Option<String>,
    /// The length of each axis.
    #[doc(hidden)]
    pub lengths: Vec<usize>,
}

impl From<Vec<usize>> for InputShape {
    fn from(lengths: Vec<usize>) -> Self {
        Self { name: None, lengths }
    }
}

impl From<&[usize]> for InputShape {
    fn from(lengths: &[usize]) -> Self {
        lengths.to_vec().into()
    }
}

impl<const N: usize> From<[usize; N]> for InputShape {
    fn from(lengths: [usize; N]) -> Self {
        lengths.to_vec().into()
    }
}

impl<const N: usize> From<&[usize; N]> for InputShape {
    fn from(lengths: &[usize; N]) -> Self {
        lengths.to_vec().into()
    }
}

impl<S: AsRef<[usize]>> From<(&str, S)> for InputShape {
    fn from((name, lengths): (&str, S)) -> Self {
        Self { name: Some(name.to_owned()), lengths: lengths.as_ref().to_vec() }
    }
}

/// An input as its file declares it.
pub struct Declared {
    /// What the user may call it. The first is what messages do.
    pub names: [String; 2],
    /// `None` for an axis of any length.
    pub lengths: Vec<Option<usize>>,
    /// What the file was saved with, where a length of 1 only stands in for an unknown one.
    pub saved: Shape,
}

impl Declared {
    /// The axes that nothing gives a length. The first is the batch, which is then 1.
    fn unknown_axes(&self) -> Vec<usize> {
        (1..self.lengths.len())
            .filter(|&axis| self.lengths[axis].is_none() && self.saved[axis] == 1)
            .collect()
    }

    fn pattern(&self) -> String {
        let length =
            |length: &Option<usize>| length.map_or("?".to_owned(), |length| length.to_string());
        format!("[{}]", self.lengths.iter().map(length).collect::<Vec<_>>().join(", "))
    }

    /// The input's shape, given what the user has said of it.
    pub fn resolve(&self, given: Option<&InputShape>) -> Result<Shape, Problem> {
        let (name, pattern, unknown) = (&self.names[0], self.pattern(), self.unknown_axes());
        let Some(InputShape { lengths, .. }) = given else {
            let axes: Vec<_> = unknown.iter().map(usize::to_string).collect();
            let axes = match axes.split_last() {
                None => return Ok(self.saved.clone()),
                Some((only, [])) => format!("axis {only}"),
                Some((last, others)) => format!("axes {} and {last}", others.join(", ")),
            };
            return Err(Problem::new(
                format!(
                    "the input {name:?} has the shape {pattern}: the length of {axes} is unknown"
                ),
                "Give its whole shape with `--input-shape`, or in build.rs with `Build::input_shape`.",
            ));
        };
        let fits = |(given, declared): (&usize, &Option<usize>)| {
            declared.map_or(*given > 0, |length| length == *given)
        };
        if lengths.len() != self.lengths.len() || !lengths.iter().zip(&self.lengths).all(fits) {
            return Err(Problem::new(
                format!(
                    "the input {name:?} has the shape {pattern}, which {lengths:?} does not fit"
                ),
                "Give every axis, the batch too, and change only those that are unknown.",
            ));
        }
        Ok(lengths.clone())
    }
}

/// The shape that is given for each input. Those without a name are for the inputs that need one, or
/// else for all inputs, in order.
pub fn assign<'a>(
    inputs: &[Declared],
    shapes: &'a [InputShape],
) -> Result<Vec<Option<&'a InputShape>>, Problem> {
    let misfit = |what: String| {
        let list: Vec<_> = inputs
            .iter()
            .map(|input| format!("{:?} {}", input.names[0], input.pattern()))
            .collect();
        let remedy =
            "Give each shape once, with its input's name, as in `--input-shape NAME=1,96,96,3`.";
        Problem::new(format!("{what}; the model's inputs are {}", list.join(", ")), remedy)
    };
    let (mut assigned, mut unnamed) = (vec![None; inputs.len()], Vec::new());
    for shape in shapes {
        let Some(name) = &shape.name else {
            unnamed.push(shape);
            continue;
        };
        let named = |kind: usize| inputs.iter().position(|input| input.names[kind] == *name);
        let index =
            named(0).or(named(1)).ok_or_else(|| misfit(format!("there is no input {name:?}")))?;
        if assigned[index].replace(shape).is_some() {
            return Err(misfit(format!("the input {name:?} is given two shapes")));
        }
    }
    let open: Vec<_> = (0..inputs.len()).filter(|&index| assigned[index].is_none()).collect();
    let needy: Vec<_> =
        open.iter().copied().filter(|&index| !inputs[index].unknown_axes().is_empty()).collect();
    let takers = [Vec::new(), needy, open].into_iter().find(|takers| takers.len() == unnamed.len());
    let takers =
        takers.ok_or_else(|| misfit("it is not clear which input each shape is for".to_owned()))?;
    takers.into_iter().zip(unnamed).for_each(|(index, shape)| assigned[index] = Some(shape));
    Ok(assigned)
}
