//! Cuts slices with a fault where indexing would panic.

use core::mem::take;

use dunnock_core::Fault;

/// `values[start..start + length]`.
#[inline(always)]
pub fn part<T>(values: &[T], start: usize, length: usize) -> Result<&[T], Fault> {
    values.get(start..).and_then(|rest| rest.get(..length)).ok_or(Fault::Buffer)
}

/// The mutable form of [`part`].
#[inline(always)]
pub fn part_mut<T>(values: &mut [T], start: usize, length: usize) -> Result<&mut [T], Fault> {
    values.get_mut(start..).and_then(|rest| rest.get_mut(..length)).ok_or(Fault::Buffer)
}

/// `values[start..]`.
#[inline(always)]
pub fn from<T>(values: &[T], start: usize) -> Result<&[T], Fault> {
    values.get(start..).ok_or(Fault::Buffer)
}

/// The mutable form of [`from`].
#[inline(always)]
pub fn from_mut<T>(values: &mut [T], start: usize) -> Result<&mut [T], Fault> {
    values.get_mut(start..).ok_or(Fault::Buffer)
}

/// Cuts the first `length` values off `rest`.
#[inline(always)]
pub fn cut<'a, T>(rest: &mut &'a mut [T], length: usize) -> Result<&'a mut [T], Fault> {
    let (first, later) = take(rest).split_at_mut_checked(length).ok_or(Fault::Buffer)?;
    *rest = later;
    Ok(first)
}
