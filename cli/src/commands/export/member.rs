//! One of the models that are exported together.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use clap::builder::{OsStringValueParser, TypedValueParser};
use dunnock_compiler::tooling::{self, Labels, Program, Target};

use super::platform::Platform;
use crate::model::{Budgets, Choices, DEFAULT_CPU, Model, expect_lstm_state, read_labels};
use crate::text::identifier;

/// A model's file, with any name that was given to it.
#[derive(Clone)]
pub struct Source {
    pub name: Option<String>,
    path: PathBuf,
}

impl Source {
    pub fn parser() -> impl TypedValueParser<Value = Self> {
        OsStringValueParser::new().map(|text: OsString| {
            let path = PathBuf::from(&text);
            let parts =
                text.to_str().and_then(|text| text.split_once('=')).filter(|_| !path.exists());
            match parts.filter(|(name, _)| parse_name(name).is_ok()) {
                Some((name, path)) => Self { name: Some(name.into()), path: path.into() },
                None => Self { name: None, path },
            }
        })
    }

    pub fn default_name(&self) -> String {
        identifier(&self.path.file_stem().unwrap_or_default().to_string_lossy())
    }
}

pub fn parse_name(name: &str) -> Result<String, &'static str> {
    let valid = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    valid.then(|| name.into()).ok_or("use a letter, and then letters, digits and underscores")
}

/// The options that each model can have of its own.
#[derive(Clone, clap::Args)]
pub struct Settings {
    /// A text file with a class a line, for the header
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    labels: Option<PathBuf>,
    /// Run a custom operator by calling a C function of yours
    #[arg(long, value_name = "OPERATOR=FUNCTION", value_parser = parse_mapping, help_heading = "Model")]
    custom_op: Vec<(String, String)>,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    budgets: Budgets,
}

fn parse_mapping(text: &str) -> Result<(String, String), &'static str> {
    let (operator, function) =
        text.rsplit_once('=').ok_or("write it as in NoiseGate=noise_gate")?;
    Ok((operator.into(), parse_name(function)?))
}

impl Settings {
    /// Parses `NAME=OPTIONS`.
    pub fn parse_named(text: &str) -> Result<(String, Self), String> {
        #[derive(Parser)]
        #[command(no_binary_name = true, disable_help_flag = true)]
        struct Line {
            #[command(flatten)]
            settings: Settings,
        }
        let (name, words) = text.split_once('=').ok_or("write it as in 'wake=--stream 2'")?;
        let line = Line::try_parse_from(shlex::split(words).ok_or("a quote is not closed")?);
        let reason = |error: clap::Error| {
            error.to_string().lines().next().unwrap_or_default().replace("error: ", "")
        };
        Ok((parse_name(name)?, line.map_err(reason)?.settings))
    }
}

pub struct Member {
    /// The prefix of its symbols.
    pub name: String,
    pub program: Program,
    pub choices: tooling::Choices,
    pub labels: Option<Labels>,
    /// The C functions that it calls.
    pub functions: Vec<String>,
}

impl Member {
    pub fn compile(
        name: String,
        source: &Source,
        settings: &Settings,
        platform: &Platform,
    ) -> Result<Self> {
        let Settings { labels, custom_op, choices, budgets } = settings.clone();
        let model = Model { path: source.path.clone(), choices, budgets };
        // A budget means what it does to `check`, so the host then gets that core's plan.
        let is_budgeted = budgets.ram_budget.or(budgets.flash_budget).is_some();
        let planned = platform.cpu.is_none() && is_budgeted;
        let mut options =
            model.options(if planned { Target::from(DEFAULT_CPU) } else { platform.target })?;
        let (operators, mut functions): (Vec<_>, Vec<_>) = custom_op.into_iter().unzip();
        let shims = functions.iter().map(|function| format!("crate::call_{function}"));
        options.choices.custom_ops = operators.into_iter().zip(shims).collect();
        options.choices.untyped_custom_ops = true;
        let program = model.compile_file(&model.read()?, &options)?;
        expect_lstm_state(&program)
            .with_context(|| format!("cannot export {}", model.path.display()))?;
        functions.sort();
        functions.dedup();
        let labels = labels.map(|path| read_labels(&path, &program)).transpose()?;
        Ok(Self { name, program, choices: options.choices, labels, functions })
    }

    /// Refuses what a slot's image has no place for.
    pub fn expect_plain(&self) -> Result<()> {
        let extras = [
            ("--audio", self.program.audio.is_some()),
            ("--stream", self.program.stream.is_some()),
            ("--input-by-rows", self.program.rows.is_some()),
            ("--custom-op", !self.functions.is_empty()),
            ("--labels", self.labels.is_some()),
        ];
        extras.into_iter().try_for_each(|(option, is_given)| {
            ensure!(
                !is_given,
                "a slot holds a model of whole inputs and nothing else; leave `{option}` out"
            );
            Ok(())
        })
    }
}
