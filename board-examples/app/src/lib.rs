//! What the board examples do, apart from any chip, so that it can be tested on the host.
#![no_std]

pub mod digits;
pub mod serial;
pub mod shapes;
pub mod thermal;
pub mod wake;
