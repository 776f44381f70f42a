//! A model's inputs or outputs: their descriptors, their Rust types, and where they lie.

use dunnock_core::{Affine, DType};

use super::names::{Scope, snake_case, upper_case};
use super::wrap::wrap;
use crate::program::Port;
use crate::task::{element, plain};

/// All inputs or all outputs. One is a flat array, and several are a struct of them.
pub struct Ports<'p> {
    /// `input` or `output`.
    kind: &'static str,
    /// The structs that hold several: each with its kind of reference and its documentation.
    structs: &'static [Holder],
    fields: Vec<Field<'p>>,
}

/// A struct of references to the ports.
pub struct Holder {
    name: &'static str,
    mutable: bool,
    summary: &'static str,
}

pub const INPUTS: Holder =
    Holder { name: "Inputs", mutable: false, summary: "The caller's inputs, to be copied." };
pub const INPUTS_MUT: Holder =
    Holder { name: "InputsMut", mutable: true, summary: "The inputs in the arena, to be filled." };
pub const OUTPUTS: Holder =
    Holder { name: "Outputs", mutable: false, summary: "The outputs, which borrow the arena." };

struct Field<'p> {
    port: &'p Port,
    name: String,
    descriptor: String,
    units: String,
}

impl Field<'_> {
    fn array(&self) -> String {
        let Port { dtype, shape, .. } = self.port;
        format!("[{}; {}]", element(*dtype), shape.iter().product::<usize>())
    }

    /// Whether it has no place in the arena.
    fn is_by_rows(&self) -> bool {
        self.port.span.len() < self.port.bytes()
    }
}

impl<'p> Ports<'p> {
    pub fn inputs(ports: &'p [Port]) -> Self {
        Self::new("input", &[INPUTS, INPUTS_MUT], ports)
    }

    pub fn outputs(ports: &'p [Port]) -> Self {
        Self::new("output", &[OUTPUTS], ports)
    }

    fn new(kind: &'static str, structs: &'static [Holder], ports: &'p [Port]) -> Self {
        let spell = |name: &str| {
            let own = name.strip_prefix(&format!("{kind}_")).unwrap_or(name);
            let descriptor = match ports {
                [_] => upper_case(kind),
                _ => format!("{kind}_{}", own.trim_end_matches('_')).to_ascii_uppercase(),
            };
            [name.to_owned(), format!("{descriptor}_UNITS"), descriptor]
        };
        let mut scope = Scope::default();
        let fields = ports.iter().enumerate().map(|(index, port)| {
            let name = snake_case(&port.name, kind, index);
            let [name, units, descriptor] = scope.claim(name, &format!("_{index}"), spell);
            Field { port, name, descriptor, units }
        });
        Self { kind, structs, fields: fields.collect() }
    }

    /// The constants that describe each port, and the list of them.
    pub fn descriptors(&self) -> String {
        let (kind, mut source) = (self.kind, String::new());
        for (index, Field { port, descriptor, units, .. }) in self.fields.iter().enumerate() {
            let Port { name, dtype, shape, quantization, .. } = port;
            let info = tensor_info(name, *dtype, shape, *quantization);
            source += &format!("/// The model's {kind} {index}: {dtype} `{shape:?}`.\n");
            source += &format!("pub const {descriptor}: TensorInfo<'static> =\n");
            source += &wrap(&format!("{info};"), 1);
            if let Some(affine) = quantization
                && dtype.integer_range().is_some()
                && dtype.bits() <= 32
            {
                source +=
                    &format!("/// Converts between real values and those of {kind} {index}.\n");
                let (element, affine) = (element(*dtype), plain(affine));
                source += &format!("pub const {units}: Units<{element}> = Units::new({affine});\n");
            }
        }
        let all: Vec<_> = self.fields.iter().map(|field| field.descriptor.as_str()).collect();
        source += &format!("/// Every {kind}, in the model's order.\n");
        source +=
            &format!("pub static {}S: [TensorInfo<'static>; {}] =", upper_case(kind), all.len());
        source + " " + &wrap(&format!("[{}];", all.join(", ")), 0)
    }

    /// The fields of a struct. An input that arrives by rows cannot be filled.
    fn members(&self, holder: &Holder) -> impl Iterator<Item = &Field<'p>> {
        self.fields.iter().filter(|field| !(holder.mutable && field.is_by_rows()))
    }

    /// The expression for port `index`, given that for all of them.
    pub fn pick(&self, all: &str, index: usize) -> String {
        match &self.fields[..] {
            [_] => all.to_owned(),
            fields => format!("{all}.{}", fields[index].name),
        }
    }

    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.name.as_str())
    }

    /// The structs, if there are several ports.
    pub fn structs(&self) -> String {
        let holders = self.structs.iter().filter(|_| self.fields.len() > 1);
        holders.map(|holder| self.definition(holder)).collect::<Vec<_>>().join("\n")
    }

    fn definition(&self, holder: &Holder) -> String {
        let Holder { name, mutable, summary } = holder;
        let (derives, access) =
            if *mutable { ("Debug", "mut ") } else { ("Clone, Copy, Debug", "") };
        let mut source = format!("/// {summary}\n#[derive({derives})]\npub struct {name}<'a> {{\n");
        for field in self.members(holder) {
            source += &format!("    /// See [`{}`].\n", field.descriptor);
            source += &format!("    pub {}: &'a {access}{},\n", field.name, field.array());
        }
        let names: Vec<_> = self.members(holder).map(|field| field.name.as_str()).collect();
        source
            + "}\n"
            + &wrap(&format!("generated::format_struct!({name} {{ {} }});", names.join(", ")), 0)
    }

    /// The type that stands for the ports, borrowed for `lifetime`.
    pub fn type_of(&self, holder: &Holder, lifetime: &str) -> String {
        let reference = if lifetime == "'_" { "&".to_owned() } else { format!("&{lifetime} ") };
        match self.fields.as_slice() {
            [] => "()".to_owned(),
            [only] if holder.mutable && only.is_by_rows() => "()".to_owned(),
            [only] => {
                format!("{reference}{}{}", if holder.mutable { "mut " } else { "" }, only.array())
            }
            _ => format!("{}<{lifetime}>", holder.name),
        }
    }

    /// The body of a function that cuts the inputs out of `arena`.
    pub fn cut_from_arena(&self) -> String {
        let mut fields: Vec<_> = self.members(&INPUTS_MUT).collect();
        fields.sort_by_key(|field| field.port.span.start);
        // A struct's fields are evaluated as they are written, which is from left to right.
        let result = self.gather(&INPUTS_MUT, &fields, |offset| format!("slots.take({offset})"));
        if fields.iter().all(|field| field.port.span.is_empty()) {
            return result;
        }
        wrap("let mut slots = generated::Slots::new(arena);", 2) + &result
    }

    /// The body of a function that finds the outputs in `arena`.
    pub fn find_in_arena(&self) -> String {
        let fields: Vec<_> = self.fields.iter().collect();
        self.gather(&OUTPUTS, &fields, |offset| format!("generated::output(arena, {offset})"))
    }

    fn gather(&self, holder: &Holder, fields: &[&Field], at: impl Fn(usize) -> String) -> String {
        let empty = if holder.mutable { "&mut []" } else { "&[]" };
        let member = |Field { port, name, .. }: &&Field| match port.span.len() {
            0 => format!("{name}: {empty}"),
            _ => format!("{name}: {}?", at(port.span.start)),
        };
        let result = match fields {
            [] => "Ok(())".to_owned(),
            [only] if self.fields.len() == 1 => match only.port.span.len() {
                0 => format!("Ok({empty})"),
                _ => at(only.port.span.start),
            },
            _ => {
                let members: Vec<_> = fields.iter().map(member).collect();
                format!("Ok({} {{ {} }})", holder.name, members.join(", "))
            }
        };
        wrap(&result, 2)
    }

    /// The body of a function that copies the inputs `from` the caller `to` the arena.
    pub fn copy(&self) -> String {
        let copy = |Field { name, .. }: &Field| format!("generated::copy(from.{name}, to.{name});");
        match self.fields.as_slice() {
            [only] if !only.is_by_rows() => wrap("generated::copy(from, to);", 2),
            _ => self.members(&INPUTS_MUT).map(|field| wrap(&copy(field), 2)).collect(),
        }
    }
}

/// A `TensorInfo` as a constant expression.
pub fn tensor_info(name: &str, dtype: DType, shape: &[usize], affine: Option<Affine>) -> String {
    let info = format!("TensorInfo::new({name:?}, {}, &{shape:?})", plain(&dtype));
    match affine {
        Some(affine) => format!("{info}.quantized(Quantization::PerTensor({}))", plain(&affine)),
        None => info,
    }
}
