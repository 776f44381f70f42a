//! Inference in steps, as a future, and under observers.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use dunnock::Fault;
use dunnock::observe::{Band, Observer, Pin, Timer};
use dunnock_tests::case::Case;
use dunnock_tests::run::{bytes, values};
use embedded_hal::digital::{ErrorType, OutputPin};

use crate::generated::noisy;
use crate::{digits, fused, lookup, streaming};

type Image = [i8; 3072];

/// An input of the fused model, and the scores that a plain run gives it.
pub fn example() -> (Image, [i8; 10]) {
    let image = values(&Case::named("nets/mobilenet-v2").inputs()[0][0]).try_into().unwrap();
    (image, *fused::Model::new().run(&mut noisy::<{ fused::ARENA_BYTES }>(), &image).unwrap())
}

#[test]
fn steps_of_any_size_give_the_same_scores_and_smaller_ones_are_more() {
    let ((image, scores), mut arena) = (example(), noisy::<{ fused::ARENA_BYTES }>());
    let pauses = [0, 5000, 50_000, usize::MAX].map(|macs| {
        let mut model = fused::Model::new();
        let mut inference = model.start(&mut arena, &image).unwrap();
        let pauses = (0..).take_while(|_| inference.step(macs).unwrap().is_pending()).count();
        assert_eq!(inference.step(macs), Ok(Poll::Ready(())));
        assert_eq!(inference.finish(), Ok(&scores));
        pauses
    });
    let macs: u64 = fused::LAYERS.iter().map(|layer| layer.macs).sum();
    assert!(pauses.is_sorted_by(|more, fewer| more > fewer), "{pauses:?}");
    assert!(pauses[2] as u64 >= macs / 50_000 && pauses[3] == 0, "{pauses:?}");
}

#[test]
fn the_future_asks_to_be_polled_again_after_every_step() {
    struct Count(AtomicUsize);
    impl Wake for Count {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Ordering::Relaxed);
        }
    }
    let ((image, scores), mut arena) = (example(), noisy::<{ fused::ARENA_BYTES }>());
    let (mut model, wakes) = (fused::Model::new(), Arc::new(Count(AtomicUsize::new(0))));
    let mut future = pin!(model.start(&mut arena, &image).unwrap().finish_async(50_000));
    let waker = Waker::from(wakes.clone());
    let mut polls =
        (0..).map(|pauses| (pauses, future.as_mut().poll(&mut Context::from_waker(&waker))));
    let (pauses, result) = polls.find(|(_, poll)| poll.is_ready()).unwrap();
    assert_eq!(result, Poll::Ready(Ok(&scores)));
    assert!(pauses > 1 && wakes.0.load(Ordering::Relaxed) == pauses);
}

#[test]
fn a_run_dropped_at_any_point_is_forgotten_after_a_reset() {
    let (mut model, mut arena) = (streaming::Model::new(), noisy::<{ streaming::ARENA_BYTES }>());
    let fresh = *model.run(&mut arena, &[50; 6]).unwrap();
    for steps in 0.. {
        let mut inference = model.start(&mut arena, &[-100; 6]).unwrap();
        let finished = (0..steps).any(|_| inference.step(0).unwrap().is_ready());
        drop(inference);
        model.reset();
        assert_eq!(model.run(&mut arena, &[50; 6]), Ok(&fresh));
        if finished {
            break;
        }
    }
}

#[test]
fn an_inference_that_faulted_gives_no_output() {
    let (mut model, mut arena) = (lookup::Model::new(), noisy::<{ lookup::ARENA_BYTES }>());
    let mut inference = model.start(&mut arena, &[3]).unwrap();
    assert_eq!(inference.step(usize::MAX), Err(Fault::Index));
    assert_eq!(inference.finish(), Err(Fault::Index));
    assert_eq!(model.run(&mut arena, &[2]), Ok(&[30.0]));
}

#[test]
fn bands_add_up_to_each_layers_whole_output_even_when_fused() {
    /// How often each byte was given, and its last value.
    struct Tensors(Vec<Vec<(usize, u8)>>);
    impl Observer for Tensors {
        fn leave(&mut self, band: &Band<'_>) {
            let (offset, bytes) = band.output().unwrap_or_default();
            for (index, &byte) in bytes.iter().enumerate() {
                let seen = &mut self.0[band.layer()][offset + index];
                *seen = (seen.0 + 1, byte);
            }
        }
    }
    let ((image, scores), mut arena) = (example(), noisy::<{ fused::ARENA_BYTES }>());
    let empty = fused::LAYERS.iter().map(|layer| vec![(0, 0); layer.output.bytes()]);
    let (mut model, mut tensors) = (fused::Model::new(), Tensors(empty.collect()));
    model.start(&mut arena, &image).unwrap().observe(&mut tensors).finish().unwrap();
    for (layer, tensor) in tensors.0.iter().enumerate() {
        assert!(tensor.iter().all(|&(times, _)| times == 1), "layer {layer}");
    }
    assert!(tensors.0.last().unwrap().iter().map(|&(_, byte)| byte).eq(bytes(&scores)));
}

/// A pin that takes a hundred ticks of its clock to switch, and records its levels.
struct SlowPin<'a>(&'a Cell<u32>, &'a RefCell<Vec<bool>>);

impl SlowPin<'_> {
    fn switch(&self, level: bool) -> Result<(), Infallible> {
        self.0.update(|now| now.wrapping_add(100));
        self.1.borrow_mut().push(level);
        Ok(())
    }
}

impl ErrorType for SlowPin<'_> {
    type Error = Infallible;
}

impl OutputPin for SlowPin<'_> {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.switch(false)
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.switch(true)
    }
}

#[test]
fn a_timer_counts_each_band_across_a_wrap_and_leaves_the_outer_pin_out() {
    let (now, all, one) = (Cell::new(u32::MAX - 200), RefCell::default(), RefCell::default());
    let mut timer = Timer::new(&digits::LAYERS, || now.replace(now.get().wrapping_add(1)));
    let pins = (Pin::new(SlowPin(&now, &all)), Pin::for_layer(SlowPin(&now, &one), 1));
    let (mut model, mut arena) = (digits::Model::new(), noisy::<{ digits::ARENA_BYTES }>());
    model.start(&mut arena, &[0; 64]).unwrap().observe((&mut timer, pins)).finish().unwrap();

    // The clock ticks once between two readings, so a layer's time is its count of bands.
    let bands: Vec<_> = timer.layers().map(|(_, ticks)| ticks as usize).collect();
    assert!(bands.iter().all(|&bands| bands > 0));
    assert_eq!(all.take(), [true, false].repeat(timer.total() as usize));
    assert_eq!(one.take(), [true, false].repeat(bands[1]));
}
