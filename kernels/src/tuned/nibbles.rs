//! int4 weights, which stay packed in flash until a band needs them.

/// Packs bytes of -8 to 7. Of each two words, the first goes to the low nibbles and the second to the
/// high ones, with 8 added.
pub fn pack([first, second]: [[i8; 4]; 2]) -> Option<[u8; 4]> {
    let nibble = |weight: i8| u8::try_from(weight.checked_add(8)?).ok().filter(|&it| it < 16);
    let mut packed = [0; 4];
    for ((byte, low), high) in packed.iter_mut().zip(first).zip(second) {
        *byte = nibble(low)? | nibble(high)? << 4;
    }
    Some(packed)
}

/// Undoes [`pack`], for as many words as both have room for.
#[inline(always)]
pub(super) fn unpack(packed: &[u32], weights: &mut [u32]) {
    // The sum carries into a byte's top bit from 8 on, and never beyond.
    let bytes = |word: u32| (word & 0x0F0F_0F0F).wrapping_add(0x7878_7878) ^ 0x8080_8080;
    for (pair, &word) in weights.as_chunks_mut().0.iter_mut().zip(packed) {
        *pair = [bytes(word), bytes(word >> 4)];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_weight_survives_beside_every_other() {
        for (a, b) in (-8..8).flat_map(|a| (-8..8).map(move |b| (a, b))) {
            let (weights, mut words) = ([[a, b, b, a], [b, b, a, a]], [0; 2]);
            unpack(&[u32::from_le_bytes(pack(weights).unwrap())], &mut words);
            assert_eq!(words.map(|word| word.to_le_bytes().map(u8::cast_signed)), weights);
        }
        assert_eq!([-9, 8].map(|weight| pack([[weight; 4]; 2])), [None; 2]);
    }
}
