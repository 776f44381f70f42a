//! The loops of `tuned::dsp`.

use crate::Suite;

pub fn cases(_: &mut Suite<'_>) {}
