//! Runs the model on each sample in QEMU, and prints its outputs.
#![no_std]
#![no_main]

use semihosting::{println, process};

#[cortex_m_rt::entry]
fn main() -> ! {
    // `entry` turns these into `&'static mut`s. The model holds what it keeps from run to run.
{{whole}}    static mut MODEL: model::Model = model::Model::new();
{{streamed}}    static mut MODEL: model::Player = model::Player::new();
    static mut ARENA: model::Arena = model::Arena::new();

    for sample in 0..model::SAMPLES {
{{filled}}        let result = MODEL.run_with(ARENA, |input| model::fill(input, sample));
{{rows}}        let result = model::run(MODEL, ARENA, sample);
{{streamed}}        let result = MODEL.play(ARENA, sample);
        let output = result.unwrap_or_else(|fault| panic!("{fault}"));
        println!("output: {output:?}");
{{labelled}}        println!("label: {}", model::label(output));
    }
    process::exit(0)
}
