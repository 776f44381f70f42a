//! What the host and the harness firmware agree on. Both compile this file.

/// The bytes on each side of the arena that nothing may write.
pub const GUARD_BYTES: usize = 256;

/// How the firmware runs the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// As a user's firmware does.
    #[default]
    Plain,
    /// With a mark before and after every band.
    MarkLayers,
    /// With a record of what every band wrote.
    RecordBands,
}

/// A record is a tag, a length and that many bytes. Any other tag is the index of a band's layer.
pub mod tag {
    /// One output of one sample.
    pub const OUTPUT: u32 = !0;
    /// The bytes of stack that inference took.
    pub const STACK: u32 = !1;
    /// The bytes before the arena, or after it.
    pub const GUARD: u32 = !2;
    /// How often SysTick fired. It ends a run that went well.
    pub const INTERRUPTS: u32 = !3;
    /// The model's `Fault`, as a number.
    pub const FAULT: u32 = !4;
    /// The address at which the core took an exception.
    pub const EXCEPTION: u32 = !5;
    /// The firmware panicked.
    pub const PANIC: u32 = !6;
}

/// What the instructions from here on belong to.
pub mod mark {
    /// The firmware around the model.
    pub const HARNESS: usize = 0;
    /// The model, but no layer in particular.
    pub const MODEL: usize = 1;
    /// Layer 0; the others follow. Plain firmware marks the rows of its input instead.
    pub const FIRST_LAYER: usize = 2;
}
