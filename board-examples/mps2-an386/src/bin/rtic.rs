//! Reads digits in an RTIC task, a bounded step at each interrupt of a timer.
#![no_std]
#![no_main]

/// What RTIC needs of a chip. A real one's PAC has this.
mod device {
    pub const NVIC_PRIO_BITS: u8 = 3;
}

#[rtic::app(device = crate::device, peripherals = false)]
mod firmware {
    use core::task::Poll;

    use app::digits::{Arena, Label, Model, Verdict, samples};
    use cortex_m::peripheral::syst::SystClkSource;
    use dunnock::{Fault, Progress};

    /// The multiply-accumulates of one interrupt.
    const STEP: usize = 20_000;

    #[shared]
    struct Shared {}

    #[local]
    struct Local {}

    /// Everything that lasts from one interrupt to the next.
    pub struct Reader {
        model: Model,
        arena: Arena,
        progress: Option<Progress<Model>>,
    }

    impl Reader {
        const fn new() -> Self {
            Self { model: Model::new(), arena: Arena::new(), progress: None }
        }

        /// Starts on `image` or goes on with it, and gives the digit once that is known.
        fn advance(&mut self, image: &[i8; 64]) -> Result<Option<Label>, Fault> {
            let Self { model, arena, progress } = self;
            let Some(begun) = progress else {
                *progress = Some(model.start(arena, image)?.suspend());
                return Ok(None);
            };
            let Poll::Ready(scores) = begun.step(model, arena, STEP)? else { return Ok(None) };
            *progress = None;
            Ok(Some(Verdict::new(scores).digit))
        }
    }

    #[init]
    fn init(mut context: init::Context) -> (Shared, Local) {
        let timer = &mut context.core.SYST;
        timer.set_clock_source(SystClkSource::Core);
        timer.set_reload(50_000);
        timer.enable_interrupt();
        timer.enable_counter();
        (Shared {}, Local {})
    }

    #[task(binds = SysTick, local = [reader: Reader = Reader::new(), sample: usize = 0, ticks: u32 = 0])]
    fn tick(context: tick::Context) {
        let tick::LocalResources { reader, sample, ticks, .. } = context.local;
        let Some((image, shown)) = samples().nth(*sample) else {
            qemu_support::exit(Ok::<_, Fault>(true))
        };
        *ticks += 1;
        match reader.advance(&image) {
            Ok(None) => {}
            Ok(Some(digit)) => {
                defmt::info!("shown {}, read {} in {=u32} interrupts", shown, digit, *ticks);
                (*sample, *ticks) = (*sample + 1, 0);
            }
            Err(fault) => qemu_support::exit(Err(fault)),
        }
    }
}
