//! Picks an audio front end's arithmetic and engine for a target, and prints its tables.

use std::fmt::Debug;
use std::ops::Range;

use dunnock_core::Fault;
use dunnock_kernels::base::{Layer, Operands};
use dunnock_kernels::math::fft::{Binary, Fft, Mixed};
use dunnock_kernels::signal::{self, Dsp, Filters, Frames, FrontEnd as _, Mel, Micro, Real};

use crate::audio::{FrontEnd, Tables};
use crate::target::{Isa, Target};
use crate::task::{Kernel, Literal, Markers, TypePath, literal, plain};

literal!(signal::Logarithm { scale, add, offset });
literal!(signal::NoiseReduction { bits, share_bits, smoothing, remaining, clamps });

macro_rules! engines {
    ($($type:ty: $path:literal),*) => {$(
        impl TypePath for $type {
            const NAME: &str = $path;

            fn type_path() -> String {
                concat!("kernels::", $path).to_owned()
            }
        }
    )*};
}
engines!(Binary: "math::fft::Binary", Mixed<false>: "math::fft::Mixed<false>", Dsp: "signal::Dsp");

/// Evaluates an expression for the kernel that runs on the host. Every engine gives the same bits.
macro_rules! with_kernel {
    ($this:expr, |$kernel:ident| $body:expr) => {
        match (&*$this.front_end.tables, $this.target.fpu) {
            (Tables::Micro(tables), _) => {
                let $kernel = tables.kernel();
                $body
            }
            (Tables::Mel(tables), true) => {
                let $kernel = tables.float();
                $body
            }
            (Tables::Mel(tables), false) => {
                let $kernel = tables.fixed();
                $body
            }
        }
    };
}

/// A front end for one target. As a layer, it is [`Frames`].
#[derive(Clone)]
pub struct FrontEndKernel {
    pub front_end: FrontEnd,
    target: Target,
}

impl FrontEndKernel {
    pub fn new(front_end: &FrontEnd, target: Target) -> Self {
        Self { front_end: front_end.clone(), target }
    }

    /// What a stream keeps, with its samples.
    pub fn state_bytes(&self) -> usize {
        4 * with_kernel!(self, |kernel| signal::state_words(&kernel))
    }

    /// The state that the layer takes.
    pub fn own_words(&self) -> usize {
        with_kernel!(self, |kernel| kernel.words().0)
    }

    pub fn scratch_bytes(&self) -> usize {
        4 * with_kernel!(self, |kernel| kernel.words().1)
    }

    /// Its type, its value as a constant expression, and the size of its tables.
    pub fn source(&self) -> (String, String, usize) {
        let mut printer = Printer::default();
        let (path, fields) = match &*self.front_end.tables {
            Tables::Micro(tables) => {
                let has_dsp = self.target.isa >= Isa::Dsp && !self.target.strict_align;
                let engine = if has_dsp { Dsp::type_path() } else { Binary::type_path() };
                (format!("Micro::<{engine}>"), printer.micro(&tables.kernel()))
            }
            Tables::Mel(tables) => {
                let Mel { fft, preemphasis, .. } = tables.float();
                let (points, first) = (fft.places.len(), fft.passes[0].radix);
                let engine = match (points.is_power_of_two(), self.target.fpu) {
                    (true, true) if points >= 16 => format!(
                        "kernels::signal::Eights<{points}, {first}, {}>",
                        preemphasis != [1, 0]
                    ),
                    (true, false) => Binary::type_path(),
                    _ => Mixed::<false>::type_path(),
                };
                match self.target.fpu {
                    true => (format!("Mel::<f32, {engine}>"), printer.mel(&tables.float())),
                    false => (
                        format!("Mel::<kernels::math::fft::Fixed, {engine}>"),
                        printer.mel(&tables.fixed()),
                    ),
                }
            }
        };
        let path = format!("kernels::signal::{path}");
        let value = format!("{path} {{ {fields}, engine: core::marker::PhantomData }}");
        (path, value, printer.bytes)
    }
}

impl Layer for FrontEndKernel {
    fn run(&self, band: Range<usize>, operands: &mut Operands<'_>) -> Result<(), Fault> {
        with_kernel!(self, |front_end| Frames { front_end }.run(band, operands))
    }
}

impl Kernel for FrontEndKernel {
    fn name(&self) -> &'static str {
        if self.front_end.is_micro() { "signal::Micro" } else { "signal::Mel" }
    }
}

impl Literal for FrontEndKernel {
    fn literal(&self, _: &mut Markers) -> String {
        let (path, value, _) = self.source();
        format!("kernels::signal::Frames::<{path}> {{ front_end: {value} }}")
    }
}

/// Prints the fields of kernels that borrow their tables, which `literal!` cannot.
#[derive(Default)]
struct Printer {
    bytes: usize,
}

impl Printer {
    fn table<T: Debug>(&mut self, values: &[T]) -> String {
        self.bytes += size_of_val(values).next_multiple_of(4);
        let text = value(&values);
        let is_wrapping = std::any::type_name::<T>().contains("Wrapping") && !values.is_empty();
        format!("&kernels::signal::Table({}).0", if is_wrapping { wrapping(&text) } else { text })
    }

    fn fft<T: Debug>(&mut self, &Fft { places, passes, twiddles, split }: &Fft<'_, T>) -> String {
        let (places, passes, twiddles, split) =
            (self.table(places), self.table(passes), self.table(twiddles), self.table(split));
        format!(
            "kernels::math::fft::Fft {{ places: {places}, passes: {passes}, twiddles: {twiddles}, split: {split} }}"
        )
    }

    fn filters<W: Debug>(&mut self, filters: &Filters<'_, W>) -> String {
        let (channels, weights) = (self.table(filters.channels), self.table(filters.weights));
        format!("kernels::signal::Filters {{ channels: {channels}, weights: {weights} }}")
    }

    fn micro(&mut self, micro: &Micro<'_, Binary>) -> String {
        let Micro {
            hop,
            window,
            fft,
            filters,
            noise,
            pcan,
            correction,
            log_shift,
            log_table,
            engine: _,
        } = micro;
        let (window, fft, filters, log_table) =
            (self.table(window), self.fft(fft), self.filters(filters), self.table(log_table));
        let pcan = optional(pcan.map(|it| {
            format!(
                "kernels::signal::GainControl {{ table: {}, shift: {} }}",
                self.table(it.table),
                it.shift
            )
        }));
        format!(
            "hop: {hop}, window: {window}, fft: {fft}, filters: {filters}, noise: {}, pcan: {pcan}, \
             correction: {correction}, log_shift: {log_shift:?}, log_table: {log_table}",
            plain(noise)
        )
    }

    fn mel<T: Real<Weight: Debug> + Debug>(&mut self, mel: &Mel<'_, T, Mixed<false>>) -> String {
        let Mel {
            frame,
            hop,
            gain,
            preemphasis,
            window,
            fft,
            squared,
            filters,
            used_bins,
            unit,
            log,
            clamp,
            dct,
            engine: _,
        } = mel;
        let (window, fft, dct) = (self.table(window), self.fft(fft), self.table(dct));
        let filters = optional(filters.map(|it| self.filters(&it)));
        format!(
            "frame: {frame}, hop: {hop}, gain: {gain:?}, preemphasis: {preemphasis:?}, window: {window}, fft: {fft}, squared: {squared}, \
             filters: {filters}, used_bins: {used_bins}, unit: {unit:?}, log: {}, clamp: {clamp:?}, dct: {dct}",
            plain(log)
        )
    }
}

/// Numbers and small structs, which hold no text.
fn value(value: &impl Debug) -> String {
    let paths = [("Pass {", "kernels::math::fft::"), ("Filter {", "kernels::signal::")];
    paths.iter().fold(format!("{value:?}"), |text, (name, path)| {
        text.replace(name, &format!("{path}{name}"))
    })
}

/// Puts each number of a list in the `Wrapping` that `Debug` leaves out.
fn wrapping(list: &str) -> String {
    let wrap = |item: &str| {
        let number = item.trim_matches(['[', ']']);
        item.replacen(number, &format!("core::num::Wrapping({number})"), 1)
    };
    Vec::from_iter(list.split(", ").map(wrap)).join(", ")
}

fn optional(value: Option<String>) -> String {
    value.map_or("None".to_owned(), |value| format!("Some({value})"))
}
