//! The passes of a complex FFT, by decimation in time. Each takes its factors off the front of `twiddles`.

use super::number::{Number, across, minus, plus, scaled, share};

type Twiddles<'a, 'b, T> = &'a mut &'b [[T; 2]];

/// Joins pairs of transforms of `length` points.
#[inline(never)]
pub fn radix_2<T: Number>(
    length: usize,
    twiddles: Twiddles<'_, '_, T>,
    points: &mut [[T; 2]],
) -> Option<()> {
    pass::<2, 1, T>(
        length,
        twiddles,
        points,
        #[inline(always)]
        |[a, b]| [plus(a, b), minus(a, b)],
    )
}

/// Joins them in threes, in either direction.
#[inline(never)]
pub fn radix_3<T: Number>(
    length: usize,
    twiddles: Twiddles<'_, '_, T>,
    points: &mut [[T; 2]],
) -> Option<()> {
    let &[_, sine] = twiddles.split_off_first()?;
    pass::<3, 2, T>(
        length,
        twiddles,
        points,
        #[inline(always)]
        |[a, b, c]| {
            let sum = plus(b, c);
            let [last, middle] = across(minus(a, sum.map(T::half)), scaled(minus(b, c), sine));
            [plus(a, sum), middle, last]
        },
    )
}

/// Joins them in fours.
#[inline(never)]
pub fn radix_4<const INVERSE: bool, T: Number>(
    length: usize,
    twiddles: Twiddles<'_, '_, T>,
    points: &mut [[T; 2]],
) -> Option<()> {
    pass::<4, 3, T>(
        length,
        twiddles,
        points,
        #[inline(always)]
        |arms| {
            let [a, b, c, d] = four(arms);
            if INVERSE { [a, d, c, b] } else { [a, b, c, d] }
        },
    )
}

/// Joins them in fives, in either direction.
#[inline(never)]
pub fn radix_5<T: Number>(
    length: usize,
    twiddles: Twiddles<'_, '_, T>,
    points: &mut [[T; 2]],
) -> Option<()> {
    let (&[cos_1, sin_1], &[cos_2, sin_2]) =
        (twiddles.split_off_first()?, twiddles.split_off_first()?);
    pass::<5, 4, T>(
        length,
        twiddles,
        points,
        #[inline(always)]
        |[a, b, c, d, e]| {
            let (outer, inner, wide, narrow) = (plus(b, e), plus(c, d), minus(b, e), minus(c, d));
            let near = plus(a, plus(scaled(outer, cos_1), scaled(inner, cos_2)));
            let far = plus(a, plus(scaled(outer, cos_2), scaled(inner, cos_1)));
            let [fourth, first] = across(near, plus(scaled(wide, sin_1), scaled(narrow, sin_2)));
            let [third, second] = across(far, minus(scaled(wide, sin_2), scaled(narrow, sin_1)));
            [plus(a, plus(outer, inner)), first, second, third, fourth]
        },
    )
}

/// Joins them in eights, forwards.
#[inline(never)]
pub fn radix_8<T: Number>(
    length: usize,
    twiddles: Twiddles<'_, '_, T>,
    points: &mut [[T; 2]],
) -> Option<()> {
    pass::<8, 7, T>(length, twiddles, points, eight)
}

/// The same for a length of `FIRST * 8^LEVEL`, whose distances then cost nothing.
#[inline(never)]
pub fn radix_8_of<const FIRST: usize, const LEVEL: u32, T: Number>(
    twiddles: Twiddles<'_, '_, T>,
    points: &mut [[T; 2]],
) -> Option<()> {
    let length = const { FIRST * 8usize.pow(LEVEL) };
    let (factors, _) = twiddles.split_off(..7 * length)?.as_chunks::<7>();
    for group in points.chunks_exact_mut(8 * length) {
        for (point, factors) in factors.iter().enumerate().take(length) {
            let mut values = [*group.get(point)?; 8];
            for (arm, (value, &factor)) in values.iter_mut().skip(1).zip(factors).enumerate() {
                *value = T::times(*group.get(point + (arm + 1) * length)?, factor);
            }
            for (arm, value) in eight(values).into_iter().enumerate() {
                *group.get_mut(point + arm * length)? = value;
            }
        }
    }
    Some(())
}

/// The first pass on one group, for a type that does not divide and a radix of 2, 4 or 8.
#[inline(always)]
pub fn first<const RADIX: usize, T: Number>(mut arms: [[T; 2]; RADIX]) -> [[T; 2]; RADIX] {
    match &mut arms[..] {
        [a, b] => [*a, *b] = [plus(*a, *b), minus(*a, *b)],
        [a, b, c, d] => [*a, *b, *c, *d] = four([*a, *b, *c, *d]),
        all => all.first_chunk_mut().into_iter().for_each(
            #[inline(always)]
            |all| *all = eight(*all),
        ),
    }
    arms
}

#[inline(always)]
fn eight<T: Number>([a, b, c, d, e, f, g, h]: [[T; 2]; 8]) -> [[T; 2]; 8] {
    let (even, odd) = (four([a, c, e, g]), four([b, d, f, h]));
    let turned = |arm| scaled(across(arm, arm)[0], T::DIAGONAL);
    let (first, [second, sixth]) = (turned(odd[1]), across(even[2], odd[2]));
    let (zeroth, fourth, [third, seventh]) =
        (plus(even[0], odd[0]), minus(even[0], odd[0]), across(even[3], turned(odd[3])));
    [zeroth, plus(even[1], first), second, third, fourth, minus(even[1], first), sixth, seventh]
}

#[inline(always)]
fn four<T: Number>([a, b, c, d]: [[T; 2]; 4]) -> [[T; 2]; 4] {
    let (even, odd, [first, third]) = (plus(a, c), plus(b, d), across(minus(a, c), minus(b, d)));
    [plus(even, odd), first, minus(even, odd), third]
}

/// `TURNED` is the radix less one.
#[inline(always)]
fn pass<const RADIX: usize, const TURNED: usize, T: Number>(
    length: usize,
    twiddles: Twiddles<'_, '_, T>,
    mut points: &mut [[T; 2]],
    butterfly: impl Fn([[T; 2]; RADIX]) -> [[T; 2]; RADIX],
) -> Option<()> {
    if length == 1 {
        for arms in points.as_chunks_mut::<RADIX>().0 {
            let mut values = *arms;
            values.iter_mut().for_each(|value| *value = share::<RADIX, T>(*value));
            *arms = butterfly(values);
        }
        return Some(());
    }
    let (factors, _) = twiddles.split_off(..length.checked_mul(TURNED)?)?.as_chunks::<TURNED>();
    while !points.is_empty() && !factors.is_empty() {
        let mut arms: [&mut [[T; 2]]; RADIX] = core::array::from_fn(|_| &mut [][..]);
        for arm in &mut arms {
            *arm = points.split_off_mut(..factors.len())?;
        }
        for (point, factors) in factors.iter().enumerate() {
            let mut values = [[T::default(); 2]; RADIX];
            for (arm, value) in values.iter_mut().enumerate() {
                let share = share::<RADIX, T>(*arms.get(arm)?.get(point)?);
                *value = factors
                    .get(arm.wrapping_sub(1))
                    .map_or(share, |&factor| T::times(share, factor));
            }
            for (arm, value) in arms.iter_mut().zip(butterfly(values)) {
                *arm.get_mut(point)? = value;
            }
        }
    }
    Some(())
}
