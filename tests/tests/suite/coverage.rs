//! Every pair of operator and type that docs/operators.md lists has a conformance case.

use std::collections::BTreeSet;

use dunnock_compiler::tooling::operator_table;
use dunnock_compiler::tooling::schema::model::{OPERATOR_CODES, SUBGRAPHS};
use dunnock_compiler::tooling::schema::operator::{INPUTS, OPCODE_INDEX};
use dunnock_compiler::tooling::schema::operator_code::{
    BUILTIN_CODE, CUSTOM_CODE, DEPRECATED_BUILTIN_CODE,
};
use dunnock_compiler::tooling::schema::subgraph::{OPERATORS, TENSORS};
use dunnock_compiler::tooling::schema::tensor::TYPE;
use dunnock_core::DType;
use dunnock_tests::case::Case;
use dunnock_tests::model::{FieldId, Tensor, op};

/// The operators whose documented types are not those of their first input.
const MAIN_INPUTS: [(&str, usize); 7] = [
    ("EMBEDDING_LOOKUP", 1),
    ("FILL", 1),
    ("SCATTER_ND", 1),
    ("SELECT", 1),
    ("SELECT_V2", 1),
    ("SPLIT", 1),
    ("TRANSPOSE_CONV", 2),
];

/// A position in a sound file. The compiler shows no operator that it has folded or inlined, so the
/// test looks for itself.
#[derive(Clone, Copy)]
struct At<'a>(&'a [u8], usize);

impl<'a> At<'a> {
    fn bytes<const N: usize>(self) -> [u8; N] {
        *self.0[self.1..].first_chunk().unwrap()
    }

    fn byte(self) -> u8 {
        self.0[self.1]
    }

    fn word(self) -> i32 {
        i32::from_le_bytes(self.bytes())
    }

    fn plus(self, offset: i32) -> Self {
        Self(self.0, self.1.strict_add_signed(offset as isize))
    }

    fn follow(self) -> Self {
        self.plus(self.word())
    }

    /// A field of the table that this points to, unless it has its default.
    fn field(self, id: FieldId) -> Option<Self> {
        let table = self.follow();
        let entry =
            |offset| i32::from(u16::from_le_bytes(table.plus(offset - table.word()).bytes()));
        let slot = Some(4 + 2 * i32::from(id.0)).filter(|&slot| slot < entry(0))?;
        (entry(slot) != 0).then(|| table.plus(entry(slot)))
    }

    /// The elements of a field that is a vector of `size` bytes each.
    fn vector(self, id: FieldId, size: i32) -> Vec<Self> {
        let elements = |start: Self| (0..start.word()).map(move |at| start.plus(4 + at * size));
        self.field(id).map(Self::follow).into_iter().flat_map(elements).collect()
    }
}

fn operator_name(code: At<'_>) -> String {
    let old = code.field(DEPRECATED_BUILTIN_CODE).map_or(0, At::byte);
    let number = code.field(BUILTIN_CODE).map_or(0, At::word).max(old.into());
    match op::ALL.iter().find(|op| op.code == number) {
        Some(&op::CUSTOM) => {
            code.vector(CUSTOM_CODE, 1).into_iter().map(|at| char::from(at.byte())).collect()
        }
        Some(op) => op.name.to_owned(),
        None => panic!("the model writer does not know operator {number}"),
    }
}

/// Each operator of a model with "any", and with the type of its main input.
fn pairs_in(model: &[u8]) -> Vec<(String, &'static str)> {
    let (root, mut pairs) = (At(model, 0), Vec::new());
    let names = Vec::from_iter(root.vector(OPERATOR_CODES, 4).into_iter().map(operator_name));
    for graph in root.vector(SUBGRAPHS, 4) {
        let tensors = graph.vector(TENSORS, 4);
        for operator in graph.vector(OPERATORS, 4) {
            let name = &names[operator.field(OPCODE_INDEX).map_or(0, At::word) as usize];
            let main = MAIN_INPUTS.iter().find(|row| row.0 == name).map_or(0, |row| row.1);
            let dtype = operator.vector(INPUTS, 4).get(main).and_then(|input| {
                let code = tensors[input.word() as usize].field(TYPE).map_or(0, At::byte);
                DType::ALL.iter().find(|&&dtype| Tensor::new(dtype, &[]).type_code == code)
            });
            let types = dtype.map(|dtype| dtype.name()).into_iter().chain(["any"]);
            pairs.extend(types.map(|dtype| (name.clone(), dtype)));
        }
    }
    pairs
}

#[test]
fn every_documented_pair_of_operator_and_type_has_a_case() {
    let cases = Case::below(&Case::root());
    let running =
        cases.iter().filter(|case| case.mentions().is_none() && !case.name.starts_with("onnx/"));
    let covered: BTreeSet<_> = running.flat_map(|case| pairs_in(&case.model)).collect();

    let table = operator_table();
    let documented = table.lines().skip(2).flat_map(|row| {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        cells[2].split(", ").map(move |dtype| (cells[1].to_owned(), dtype))
    });
    let (found, missing): (Vec<_>, Vec<_>) = documented.partition(|pair| covered.contains(pair));
    assert!(missing.is_empty(), "record a case for each of {missing:?}");
    assert!(found.len() > 200, "only {} pairs were read from the table", found.len());
}
