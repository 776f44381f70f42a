//! The C headers of a library.

use std::fmt::Write;

use anyhow::Result;
use dunnock::slot::Refusal;
use dunnock_compiler::tooling::{Choices, Labels, Port, Program};
use dunnock_core::{Affine, DType, Fault};

use super::interface::{self, End, Function, PROGRESS_WORDS, element, state_bytes};
use super::library::LOADER;
use super::member::Member;
use super::platform::Platform;

const OPENING: &str = "/* A model compiled by dunnock ";

/// Whether `file` is one of these headers.
pub fn is_ours(file: &[u8]) -> bool {
    file.starts_with(OPENING.as_bytes())
}

/// The library that headers are for.
pub struct Headers<'a> {
    pub library: &'a str,
    pub platform: &'a Platform,
}

impl Headers<'_> {
    pub fn model(
        &self,
        Member { name, program, choices, labels, functions }: &Member,
    ) -> Result<String> {
        let mut body = Body { text: String::new(), name };
        body.memory(program)?;
        body.tensors(program)?;
        body.functions(&interface::functions(program))?;
        if !functions.is_empty() {
            writeln!(
                body.text,
                "/* Yours to define. */\ndunnock_operator {};\n",
                functions.join(", ")
            )?;
        }
        labels.iter().try_for_each(|labels| body.labels(labels))?;
        let operators = Vec::from_iter(program.layers.iter().map(|it| it.origin.operator.as_str()));
        body.names("layer", "A layer's operator, for an observer.", &operators)?;
        body.faults()?;
        let summary = format!(
            "\n{} *\n * Write each input through its pointer, call {name}_run, and read each output through its \
             pointer.\n * A run overwrites the inputs. The outputs last until the arena is next written.\n * A \
             function that returns an int gives 0 or a fault.",
            comment_lines(choices)
        );
        self.frame(name, &summary, &body.text)
    }

    pub fn loader(&self) -> Result<String> {
        let text = include_str!("../../../templates/export/loader.h").to_owned();
        let mut body = Body { text, name: LOADER };
        body.functions(&interface::loader_functions())?;
        for refusal in Refusal::ALL {
            let word = screaming(&format!("{refusal:?}"));
            body.define(&format!("REFUSED_{word}"), format!("{} /* {refusal} */", refusal as i32))?;
        }
        body.faults()?;
        self.frame(LOADER, "\n * It runs whichever model is in a slot.", &body.text)
    }

    /// One that includes all `others`.
    pub fn umbrella<'n>(&self, others: impl Iterator<Item = &'n str>) -> String {
        let includes = String::from_iter(others.map(|name| format!("#include \"{name}.h\"\n")));
        let (version, Self { library, platform }) = (env!("CARGO_PKG_VERSION"), self);
        format!(
            "{OPENING}{version} with others, for {platform}. Link lib{library}.a. */\n{includes}"
        )
    }

    fn frame(&self, name: &str, summary: &str, body: &str) -> Result<String> {
        let types = DType::ALL.iter().map(|dtype| format!("DUNNOCK_{dtype}").to_uppercase());
        let types = Vec::from_iter(types).chunks(7).map(|line| line.join(", ")).collect::<Vec<_>>();
        Ok(format!(
            include_str!("../../../templates/export/header.h"),
            opening = OPENING,
            version = env!("CARGO_PKG_VERSION"),
            platform = self.platform,
            library = self.library,
            summary = summary,
            upper = name.to_uppercase(),
            guard = self.platform.guard(self.library)?,
            types = types.join(",\n       "),
            body = body,
        ))
    }
}

/// The declarations under one prefix.
struct Body<'a> {
    text: String,
    name: &'a str,
}

impl Body<'_> {
    fn define(&mut self, word: &str, value: impl std::fmt::Display) -> Result<()> {
        Ok(writeln!(
            self.text,
            "#define {}_{} {value}",
            self.name.to_uppercase(),
            word.to_uppercase()
        )?)
    }

    /// Adds dunnock's own text, in which `$` is the name and `@` that in capitals.
    fn add(&mut self, text: &str) {
        self.text += &text.replace('$', self.name).replace('@', &self.name.to_uppercase());
    }

    fn memory(&mut self, program: &Program) -> Result<()> {
        // C has no empty arrays.
        self.define("ARENA_BYTES", program.plan.arena_bytes.max(16))?;
        self.define("STATE_BYTES", state_bytes(program))?;
        self.add("/* The most stack that a call takes, without your own functions. */\n");
        self.define(
            "STACK_BYTES",
            program.footprint().stack_bytes + interface::stack_bytes(program),
        )?;
        let bytes = |word: &str, comment: &str| {
            format!(
                "\n/* {comment} */\ntypedef struct $_{word} {{\n    uint8_t bytes[@_{}_BYTES] \
                 __attribute__((aligned(8)));\n}} $_{word};\n",
                word.to_uppercase()
            )
        };
        self.add(&bytes(
            "arena",
            "Working memory, in a static or from malloc. Models that run in turn can share a union of arenas.",
        ));
        if state_bytes(program) > 0 {
            self.add(&bytes(
                "state",
                "What the model keeps between runs. Each stream of inputs needs its own.",
            ));
        }
        if program.stream.is_none() {
            self.add(&format!(
                "\n/* How far a run in steps has come. */\ntypedef struct $_progress {{\n    uintptr_t \
                 words[{PROGRESS_WORDS}];\n}} $_progress;\n"
            ));
        }
        self.add("\n");
        Ok(())
    }

    fn tensors(&mut self, program: &Program) -> Result<()> {
        for End { word, port, is_input, .. } in interface::ends(program) {
            self.tensor(&word, port, is_input)?;
        }
        if let Some(rows) = program.rows {
            self.define("ROWS", rows.count)?;
            self.define("ROW_LENGTH", rows.bytes / program.inputs[rows.input].dtype.bytes(1))?;
            self.add("\n");
        }
        match (&program.audio, &program.stream) {
            (Some(audio), _) => {
                self.define("SAMPLE_RATE", format!("{}\n", audio.front_end().sample_rate))
            }
            (None, Some(stream)) => {
                let frame = Port { shape: vec![stream.frame_length], ..program.inputs[0].clone() };
                self.tensor("frame", &frame, true)
            }
            (None, None) => Ok(()),
        }
    }

    fn tensor(&mut self, word: &str, port: &Port, is_input: bool) -> Result<()> {
        let Port { name, dtype, shape, quantization, .. } = port;
        writeln!(self.text, "/* {dtype} {shape:?} */")?;
        self.define(&format!("{word}_NAME"), string_literal(name))?;
        self.define(&format!("{word}_LENGTH"), shape.iter().product::<usize>())?;
        self.define(&format!("{word}_RANK"), shape.len())?;
        for (axis, length) in shape.iter().enumerate() {
            self.define(&format!("{word}_DIM_{axis}"), length)?;
        }
        if let Some(Affine { scale, zero_point }) = quantization {
            self.define(&format!("{word}_SCALE"), format!("{scale:?}f"))?;
            self.define(&format!("{word}_ZERO_POINT"), format!("({zero_point})"))?;
            let (units, element) = (format!("@_{}", word.to_uppercase()), element(*dtype));
            match dtype.integer_range() {
                Some((least, greatest)) if is_input && dtype.bits() <= 16 => self.add(&format!(
                    "static inline {element} $_quantize_{word}(float real) {{\n    return ({element})\
                     dunnock_quantize(real, {units}_SCALE, {units}_ZERO_POINT, {least}, {greatest});\n}}\n"
                )),
                Some(_) if !is_input => self.add(&format!(
                    "static inline float $_dequantize_{word}({element} value) {{\n    return \
                     {units}_SCALE * (float)(({})value - {units}_ZERO_POINT);\n}}\n",
                    if dtype.bits() <= 16 { "int32_t" } else { "int64_t" }
                )),
                _ => {}
            }
        }
        self.add("\n");
        Ok(())
    }

    fn functions(&mut self, functions: &[Function]) -> Result<()> {
        for Function { word, comment, declaration: [returned, parameters], .. } in functions {
            if !comment.is_empty() {
                self.add(&format!("\n/* {} */\n", comment.replace('\n', "\n * ")));
            }
            self.add(&format!("{returned}$_{word}({parameters});\n"));
        }
        Ok(writeln!(self.text)?)
    }

    fn labels(&mut self, labels: &Labels) -> Result<()> {
        for (class, variant) in labels.variants().iter().enumerate() {
            self.define(&format!("LABEL_{}", screaming(variant)), class)?;
        }
        self.names(
            "label",
            "A class's name.",
            &Vec::from_iter(labels.names().iter().map(String::as_str)),
        )
    }

    /// A count and a function, which take no flash in firmware that does not call it.
    fn names(&mut self, word: &str, comment: &str, names: &[&str]) -> Result<()> {
        self.define(&format!("{word}S"), names.len())?;
        self.add(&format!(
            "/* {comment} It is NULL past the last. */\nstatic inline const char *$_{word}_name(size_t index) {{\n    \
             static const char *const names[] = {{\n"
        ));
        names
            .iter()
            .try_for_each(|name| writeln!(self.text, "        {},", string_literal(name)))?;
        let count = names.len();
        Ok(writeln!(
            self.text,
            "        NULL}};\n    return names[index > {count} ? {count} : index];\n}}\n"
        )?)
    }

    fn faults(&mut self) -> Result<()> {
        Fault::ALL.into_iter().try_for_each(|fault| {
            self.define(&format!("FAULT_{fault:?}"), format!("{} /* {fault} */", fault.code()))
        })
    }
}

/// `GreatWhiteShark` as `GREAT_WHITE_SHARK`.
fn screaming(camel: &str) -> String {
    let letter = |(index, letter): (usize, char)| {
        (index > 0 && letter.is_ascii_uppercase())
            .then_some('_')
            .into_iter()
            .chain([letter.to_ascii_uppercase()])
    };
    camel.char_indices().flat_map(letter).collect()
}

/// The choices that no declaration shows. Those of shapes are beside each tensor.
fn comment_lines(choices: &Choices) -> String {
    let signature =
        choices.signature.as_deref().map(|key| format!(" * --signature {}\n", string_literal(key)));
    let lstm =
        choices.lstm_state.map(|state| format!(" * --lstm-state {state:?}\n").to_lowercase());
    let layout = choices.channels_last.then(|| " * --channels-last\n".to_owned());
    signature.into_iter().chain(lstm).chain(layout).collect()
}

/// Escapes in octal, which unlike hex ends after three digits. A question mark could start a trigraph.
fn string_literal(text: &str) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b" _:;.,-/()[]".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_stays_one_string() {
        assert_eq!(string_literal("a\"*/\n??/é1"), r#""a\042\052/\012\077\077/\303\2511""#);
    }
}
