//! Inference that borrows nothing between its steps.

use std::task::Poll;

use dunnock::{Fault, Progress};

use crate::generated::noisy;
use crate::inference::example;
use crate::{digits, fused, streaming};

type Arena = dunnock::Arena<{ fused::ARENA_BYTES }>;

/// An inference that has taken a step.
fn begun(arena: &mut Arena) -> Progress<fused::Model> {
    let mut model = fused::Model::new();
    let mut progress = model.start(arena, &example().0).unwrap().suspend();
    assert_eq!(progress.step(&mut model, arena, 20_000), Ok(Poll::Pending));
    progress
}

#[test]
fn steps_give_the_plain_scores_though_the_arena_moves() {
    let (mut model, mut arena) = (fused::Model::new(), noisy());
    let mut progress = begun(&mut arena);
    let scores = loop {
        let moved = Box::new(std::mem::take(&mut *arena));
        arena = moved;
        if let Poll::Ready(&scores) = progress.step(&mut model, &mut arena, 20_000).unwrap() {
            break scores;
        }
    };
    assert_eq!(scores, example().1);
    assert_eq!(progress.step(&mut model, &mut arena, 0), Err(Fault::Sequence));
}

#[test]
fn another_arena_is_a_fault_that_harms_neither() {
    let (mut model, [mut left, mut right]) = (fused::Model::new(), [noisy(), noisy()]);
    let [mut first, second] = [begun(&mut left), begun(&mut right)];
    assert_eq!(first.step(&mut model, &mut right, 0), Err(Fault::Sequence));
    for (progress, arena) in [(first, &mut left), (second, &mut right)] {
        assert_eq!(progress.resume(&mut model, arena).unwrap().finish(), Ok(&example().1));
    }
}

#[test]
fn an_arena_that_was_used_in_between_is_a_fault() {
    let uses: [fn(&mut Arena); 3] = [
        |arena| _ = digits::Model::new().run(arena, &[0; 64]),
        |arena| _ = digits::Model::new().stage(arena),
        |arena| _ = begun(arena),
    ];
    for meanwhile in uses {
        let arena = &mut noisy();
        let mut progress = begun(arena);
        meanwhile(arena);
        assert_eq!(progress.step(&mut fused::Model::new(), arena, 0), Err(Fault::Sequence));
    }
}

#[test]
fn another_state_or_one_that_was_reset_is_a_fault() {
    let ([mut own, mut other], input) = ([const { streaming::Model::new() }; 2], &[7; _]);
    let arena = &mut noisy::<{ streaming::ARENA_BYTES }>();
    for _ in 0..3 {
        let expected = *other.run(arena, input).unwrap();
        let mut progress = own.start(arena, input).unwrap().suspend();
        assert_eq!(progress.step(&mut other, arena, 0), Err(Fault::Sequence));
        assert_eq!(progress.step(&mut own, arena, usize::MAX), Ok(Poll::Ready(&expected)));
    }
    let mut progress = own.start(arena, input).unwrap().suspend();
    own.reset();
    assert_eq!(progress.step(&mut own, arena, 0), Err(Fault::Sequence));
}
