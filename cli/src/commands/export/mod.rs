//! `dunnock export`: a static library with its headers for C and C++, or an image for a slot.

mod archive;
mod header;
mod interface;
mod library;
mod member;
mod package;
mod platform;
mod slot;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use dunnock_cli::harness::FloatAbi;
use dunnock_compiler::{Cpu, UnknownCpu};

use self::header::Headers;
use self::library::LOADER;
use self::member::{Member, Settings, Source, parse_name};
use self::platform::Platform;
use self::slot::Place;
use super::Verdict;
use crate::{files, terminal};

/// The name of a library of several models.
const SHARED_NAME: &str = "models";

#[derive(clap::Args)]
pub struct Export {
    /// The models' files. Several share one library, and so their kernels
    #[arg(value_name = "[NAME=]MODEL", required_unless_present = "slot_loader", value_parser = Source::parser())]
    models: Vec<Source>,
    /// The core to build for, such as cortex-m4, or `host` for tests on this computer
    #[arg(long, value_parser = parse_core)]
    cpu: Core,
    /// Write the files to this folder
    #[arg(long, short, value_name = "DIR")]
    output_dir: PathBuf,
    /// The -mfloat-abi of your firmware [default: hard if the core can have an FPU]
    #[arg(long, value_name = "ABI")]
    float_abi: Option<FloatAbi>,
    /// Make no unaligned access, for UNALIGN_TRP or an arena in an STM32's SDRAM
    #[arg(long)]
    strict_align: bool,
    /// The library's name, and a lone model's prefix [default: the file's name; of several, models]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// Give one of several models these options, in place of those under Model and Budgets
    #[arg(long, value_name = "NAME=OPTIONS", value_parser = Settings::parse_named)]
    options: Vec<(String, Settings)>,
    /// Write <name>.slot instead: an image of the model that runs from this address
    #[arg(long, value_name = "ADDRESS", value_parser = slot::parse_address, help_heading = "Slots")]
    slot: Option<u32>,
    /// Your own number for that image, which firmware can read [default: 0]
    #[arg(long, value_name = "N", requires = "slot", help_heading = "Slots")]
    model_version: Option<u32>,
    /// Put the functions that open slots into the library, with or without models
    #[arg(long, conflicts_with = "slot", help_heading = "Slots")]
    slot_loader: bool,
    #[command(flatten)]
    settings: Settings,
}

/// None stands for this computer.
#[derive(Clone, Copy)]
struct Core(Option<Cpu>);

fn parse_core(text: &str) -> Result<Core, UnknownCpu> {
    (!text.eq_ignore_ascii_case("host")).then(|| text.parse()).transpose().map(Core)
}

impl Export {
    pub fn execute(&self) -> Result<Verdict> {
        let platform = Platform::new(self.cpu.0, self.float_abi, self.strict_align)?;
        let names = self.names()?;
        let library = self.name.clone().unwrap_or_else(|| match &names[..] {
            [] => LOADER.into(),
            [only] => only.clone(),
            _ => SHARED_NAME.into(),
        });
        let compile = |(name, source): (String, &Source)| {
            let own = self.options.iter().rfind(|(whose, _)| *whose == name);
            Member::compile(name, source, own.map_or(&self.settings, |own| &own.1), &platform)
        };
        let members: Vec<_> =
            names.into_iter().zip(&self.models).map(compile).collect::<Result<_>>()?;
        let message = format!("Building for {platform}; the first build takes longer");
        let report = terminal::with_progress(message, || match self.slot {
            Some(address) => self.write_image(address, &members, &platform),
            None => self.write_library(&library, &members, &platform),
        })?;
        terminal::print(&report)?;
        Ok(Verdict::Passed)
    }

    /// The prefix of each model.
    fn names(&self) -> Result<Vec<String>> {
        let lone = self.name.as_ref().filter(|_| self.models.len() == 1);
        let name =
            |it: &Source| it.name.as_ref().or(lone).cloned().unwrap_or_else(|| it.default_name());
        let names = Vec::from_iter(self.models.iter().map(name));
        for (index, name) in names.iter().enumerate() {
            ensure!(
                !names[..index]
                    .iter()
                    .map(String::as_str)
                    .chain([LOADER])
                    .any(|it| it.eq_ignore_ascii_case(name)),
                "the name {name} is taken; give each model its own, as in `left=a/model.tflite`"
            );
        }
        if let Some((unknown, _)) = self.options.iter().find(|(name, _)| !names.contains(name)) {
            bail!("`--options` is for {unknown}, but the models are named {}", names.join(", "));
        }
        Ok(names)
    }

    fn write_image(&self, address: u32, members: &[Member], platform: &Platform) -> Result<String> {
        let [member @ Member { name, program, .. }] = members else {
            bail!("a slot holds one model; export each with a `--slot` of its own");
        };
        let cpu = platform.cpu.context("a slot is for a Cortex-M; name its core with `--cpu`")?;
        let file = format!("{name}.slot");
        self.expect_replaceable(&file, slot::is_ours)?;
        let image = slot::build(
            member,
            &Place { cpu, address, version: self.model_version.unwrap_or(0) },
            platform,
        )?;
        let report = format!(
            "Wrote {}: {} bytes at {address:#x}, for {platform}.\nIt needs {} bytes of arena, {} of state and {} of stack.",
            self.output_dir.join(&file).display(),
            image.len(),
            program.plan.arena_bytes,
            slot::slot_state_bytes(program),
            program.footprint().stack_bytes,
        );
        files::write_all(&self.output_dir, &[(file, image)]).map(|()| report)
    }

    fn write_library(&self, name: &str, members: &[Member], platform: &Platform) -> Result<String> {
        let loader = self
            .slot_loader
            .then(|| platform.cpu.context("slots are for a Cortex-M; name its core with `--cpu`"));
        let (loader, headers) = (loader.transpose()?, Headers { library: name, platform });
        let mut texts = Vec::new();
        for member in members {
            texts.push((member.name.as_str(), headers.model(member)?));
        }
        texts.extend(loader.map(|_| headers.loader()).transpose()?.map(|text| (LOADER, text)));
        if !texts.iter().any(|(own, _)| own.eq_ignore_ascii_case(name)) {
            texts.push((name, headers.umbrella(texts.iter().map(|(name, _)| *name))));
        }
        let mut outputs = Vec::from_iter(
            texts.into_iter().map(|(name, text)| (format!("{name}.h"), text.into_bytes())),
        );
        outputs.iter().try_for_each(|(file, _)| self.expect_replaceable(file, header::is_ours))?;
        let (archive, has_header) =
            (format!("lib{name}.a"), self.output_dir.join(format!("{name}.h")).is_file());
        self.expect_replaceable(&archive, |file| has_header && library::is_ours(file))?;
        outputs.insert(0, (archive, library::build(members, loader, platform)?));
        let written = Vec::from_iter(outputs.iter().map(|(file, _)| file.clone())).join(", ");

        // The folder may be the user's own project, whose build files stay.
        let (target, mut kept) = (format!("{name}.cmake"), Vec::new());
        let indexes = package::indexes(&self.output_dir, name)?;
        for (file, text) in
            [(target.as_str(), package::target(name, platform))].into_iter().chain(indexes)
        {
            match self.is_replaceable(file, package::is_ours)? {
                true => outputs.push((file.into(), text.into())),
                false => kept.push(file),
            }
        }
        files::write_all(&self.output_dir, &outputs)?;
        let kept =
            kept.iter().map(|file| format!("\n{file} is not from dunnock, and was left as it is."));
        Ok(format!(
            "Wrote {written} and the files for CMake, Zephyr and PlatformIO to {}, for {platform}.{}",
            self.output_dir.display(),
            String::from_iter(kept)
        ))
    }

    fn is_replaceable(&self, file: &str, is_ours: impl Fn(&[u8]) -> bool) -> Result<bool> {
        let path = self.output_dir.join(file);
        // `write_all` refuses whatever is not a plain file.
        Ok(!path.is_file() || is_ours(&files::read(&path, u32::MAX.into())?))
    }

    fn expect_replaceable(&self, file: &str, is_ours: impl Fn(&[u8]) -> bool) -> Result<()> {
        ensure!(
            self.is_replaceable(file, is_ours)?,
            "{} is not from dunnock, so nothing was written; choose another `--name` or \
             `--output-dir`",
            self.output_dir.join(file).display()
        );
        Ok(())
    }
}
