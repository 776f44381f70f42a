//! The ONNX format. Its layouts, attributes and pairs of quantizers go no further than this.
//!
//! A file is first read as real numbers throughout. `fuse` then merges layers, and `integers` makes int8 of those
//! that lie between quantizers.

mod arithmetic;
mod call;
mod fuse;
mod integers;
mod operators;
mod ports;
mod proto;
mod tensors;
mod value;

use std::collections::{BTreeMap, HashMap};

use call::Call;
pub use operators::operator_list;
use proto::{Message, attribute, graph, model, node, opset, tensor};
use tensors::Files;
use value::{Net, Outcome, Value};

use super::{Choices, Imported};
use crate::base::{Cause, Origin, Problem, Topic, limits};
use crate::ir::Check;

/// The newest version of the operators that is known.
const NEWEST_OPSET: i64 = 29;

/// Whether a file starts as ONNX's do: with the version of the format, and then one of the next fields.
pub fn recognises(file: &[u8]) -> bool {
    matches!(file, [8, 3..=32, 0x12 | 0x1a | 0x22 | 0x28 | 0x32 | 0x3a | 0x42, ..])
}

struct File<'a> {
    graph: Message<'a>,
    nodes: Vec<Message<'a>>,
    opset: i64,
    initializers: HashMap<&'a [u8], Message<'a>>,
}

impl<'a> File<'a> {
    fn open(bytes: &'a [u8]) -> Outcome<Self> {
        limits::check(bytes.len(), limits::FILE_BYTES, "bytes in the file")?;
        let model = Message::new(bytes)?;
        let (graph, sets) = (
            model.message(model::GRAPH)?,
            model.messages(model::OPSET_IMPORT, 256, "sets of operators")?,
        );
        let own = sets.iter().find(|set| matches!(set.bytes(opset::DOMAIN), b"" | b"ai.onnx"));
        let opset = own.and_then(|set| set.int(opset::VERSION)).unwrap_or(NEWEST_OPSET);
        if opset > NEWEST_OPSET || sets.is_empty() {
            let what = if sets.is_empty() {
                "the file names no opset".into()
            } else {
                format!("opset {opset} is newer than this release knows")
            };
            return Err(Problem::new(
                what,
                format!("Export the model with an opset from 11 to {NEWEST_OPSET}."),
            ));
        }
        if graph.has(graph::SPARSE_INITIALIZER) {
            return Err(Problem::new(
                "sparse initializers are not supported",
                "Export the model with dense weights.",
            ));
        }
        let initializers =
            graph.messages(graph::INITIALIZER, limits::TENSOR_USES, "initializers")?;
        let initializers =
            initializers.into_iter().map(|it| (it.bytes(tensor::NAME), it)).collect();
        Ok(Self {
            graph,
            nodes: graph.messages(graph::NODE, limits::OPERATORS, "operators")?,
            opset,
            initializers,
        })
    }
}

fn operator_name(node: Message<'_>) -> String {
    node.text(node::OP_TYPE).escape_debug().collect()
}

pub fn import(bytes: &[u8], choices: &Choices) -> Result<Imported, Cause> {
    let file = File::open(bytes).map_err(|problem| Cause::Unreadable(problem.to_string()))?;
    let mut operators = BTreeMap::new();
    file.nodes.iter().for_each(|&node| *operators.entry(operator_name(node)).or_default() += 1);
    let model =
        ports::best_ends(choices, |moved_inputs| Importer::new(&file, choices).run(moved_inputs));
    match model {
        Ok(model) => Ok(Imported { operators, advise, ..model }),
        Err(problems) => {
            Err(Cause::Refused { operators, problems: problems.into_iter().map(advise).collect() })
        }
    }
}

fn advise(problem: Problem) -> Problem {
    match problem.topic {
        Some(Topic::Quantization) => Problem {
            remedy: "Compute in float32 there, or quantize with `onnxruntime.quantization.quantize_static`.".into(),
            ..problem
        },
        None => problem,
    }
}

struct Importer<'a> {
    file: &'a File<'a>,
    choices: &'a Choices,
    net: Net,
    files: Files,
    notes: Vec<String>,
    /// `None` stands for the result of something whose problem has been reported.
    values: HashMap<&'a [u8], Option<Value>>,
}

impl<'a> Importer<'a> {
    fn new(file: &'a File<'a>, choices: &'a Choices) -> Self {
        let files = Files { folder: choices.folder.clone(), ..Files::default() };
        Self { file, choices, net: Net::new(), files, notes: Vec::new(), values: HashMap::new() }
    }

    /// The `moved_inputs` have their channels last.
    fn run(mut self, moved_inputs: &[usize]) -> Result<Imported, Vec<Problem>> {
        if let Err(problem) = self
            .bind_inputs(moved_inputs)
            .and_then(|()| self.nodes())
            .and_then(|()| self.bind_outputs())
        {
            self.net.builder.report(problem);
        }
        let (mut graph, _) = self.net.builder.finish()?;
        fuse::run(&mut graph, &mut self.net.weight_scales);
        let graph = integers::convert(graph, &self.net.weight_scales)?;
        Ok(Imported {
            other_files: self.files.read.into_iter().collect(),
            ..Imported::new(graph, self.notes)
        })
    }

    fn nodes(&mut self) -> Check {
        for (index, &node) in self.file.nodes.iter().enumerate() {
            self.net.origin = Origin { operator: operator_name(node), subgraph: 0, index };
            let names = Vec::from_iter(node.all_bytes(node::OUTPUT).take(limits::OPERANDS + 1));
            limits::check(names.len(), limits::OPERANDS, "outputs")?;
            self.net.name = proto::text(names.first().copied().unwrap_or_default());
            let results = self.node(node, &names).unwrap_or_else(|problem| {
                self.net.builder.report(problem.at(&self.net.origin));
                Vec::new()
            });
            if self.net.builder.is_stopped() {
                break;
            }
            self.values.extend(
                names.into_iter().zip(results.into_iter().map(Some).chain(std::iter::repeat(None))),
            );
        }
        Ok(())
    }

    /// Its results, or none if an input is unknown.
    fn node(&mut self, node: Message<'a>, outputs: &[&[u8]]) -> Outcome<Vec<Value>> {
        let attributes = node.messages(node::ATTRIBUTE, 64, "attributes")?;
        let names = attributes.iter().map(|it| it.text(attribute::NAME)).collect();
        let (domain, name) = (node.text(node::DOMAIN), node.text(node::OP_TYPE));
        let operator = operators::find(&domain, &name, names)?;
        let mut inputs = Vec::new();
        for name in node.all_bytes(node::INPUT) {
            limits::check(inputs.len() + 1, limits::OPERANDS, "or more inputs")?;
            match (!name.is_empty()).then(|| self.value(name)).transpose()? {
                Some(None) => return Ok(Vec::new()),
                input => inputs.push(input.flatten()),
            }
        }
        let (opset, Self { net, files, notes, .. }) = (self.file.opset, self);
        let outputs = Vec::from_iter(outputs.iter().map(|name| !name.is_empty()));
        let wanted = outputs.iter().rposition(|&is_named| is_named);
        let results =
            operator(&mut Call { net, files, notes, opset, inputs, outputs, attributes })?;
        match wanted.filter(|&last| last >= results.len()) {
            Some(last) => Err(Problem::new(
                format!("its output {last} is not supported"),
                "Export the model without it.",
            )),
            None => Ok(results),
        }
    }

    fn value(&mut self, name: &'a [u8]) -> Outcome<Option<Value>> {
        self.net.builder.count_tensor_use()?;
        if let Some(value) = self.values.get(name) {
            return Ok(value.clone());
        }
        let unwritten =
            || Problem::malformed("it is read before anything writes it").on(proto::text(name));
        let tensor =
            self.files.constant(*self.file.initializers.get(name).ok_or_else(unwritten)?)?;
        let value = self.net.add(tensor)?;
        Ok(self.values.entry(name).or_insert(Some(value)).clone())
    }
}
