//! The loops of `tuned::scalar`.

use crate::Suite;

pub fn cases(_: &mut Suite<'_>) {}
