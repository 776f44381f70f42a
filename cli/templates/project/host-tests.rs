//! `cargo test` runs these on this computer, where the model gives the board's answers.
#![cfg(test)]

use std::sync::Mutex;

{{whole}}use model::{Arena, Model};
{{streamed}}use model::{Arena, Player};

/// In a static, as a large arena would not fit on a thread's stack.
static ARENA: Mutex<Arena> = Mutex::new(Arena::new());

#[test]
fn the_samples_give_the_outputs_that_dunnock_new_recorded() {
{{whole}}    let (mut model, mut arena) = (Model::new(), ARENA.lock().unwrap());
{{streamed}}    let (mut player, mut arena) = (Player::new(), ARENA.lock().unwrap());
    let mut expected = include_str!("expected.txt").lines();
    for sample in 0..model::SAMPLES {
{{filled}}        let output = model.run_with(&mut arena, |input| model::fill(input, sample));
{{rows}}        let output = model::run(&mut model, &mut arena, sample);
{{streamed}}        let output = player.play(&mut arena, sample);
        assert_eq!(Some(format!("{output:?}").as_str()), expected.next());
    }
}
