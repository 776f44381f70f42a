//! The cores that run one instruction at a time: the M0, M0+, M3 and M4.

use super::super::thumb::is_wide;
use super::Pipeline;

/// The cost of a run of instructions that only its last can leave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockCost {
    pub cycles: u32,
    /// The extra cycles when the block is left by a taken branch.
    pub leaving: u32,
    /// The extra cycles when it is reached by one.
    pub arriving: u32,
}

/// One bit for each of r0 to r14.
type Registers = u16;

#[derive(Clone, Copy, Default, PartialEq)]
enum Transfer {
    #[default]
    None,
    Load,
    Store,
}

#[derive(Clone, Copy, Default)]
struct Timing {
    cycles: u32,
    /// Set for a single load or store, which can overlap the load before it.
    transfer: Transfer,
    address: Registers,
    result: Registers,
}

impl Timing {
    fn fixed(cycles: u32) -> Self {
        Self { cycles, ..Self::default() }
    }

    fn computing(cycles: u32, result: Registers) -> Self {
        Self { result, ..Self::fixed(cycles) }
    }

    fn multiple(words: u32, address: Registers) -> Self {
        Self { address, ..Self::fixed(1 + words) }
    }
}

fn low(field: u16) -> Registers {
    1 << (field & 7)
}

/// In a four-bit field, 15 stands for the PC or for no register.
fn any(field: u16) -> Registers {
    (1 << (field & 15)) & 0x7FFF
}

/// B, BL, CBZ and CBNZ, whose target the M3 and M4 fetch a cycle early.
fn is_direct_branch(first: u16, second: u16) -> bool {
    matches!(first, 0xD000..0xE800)
        || first & 0xF500 == 0xB100
        || (first & 0xF800 == 0xF000 && second & 0x8000 != 0)
}

impl Pipeline {
    fn is_baseline(self) -> bool {
        matches!(self, Self::M0 | Self::M0Plus)
    }

    /// The cost of `code`, which starts at `address`.
    pub(super) fn block(self, address: u32, code: &[u16]) -> BlockCost {
        let overlaps = !self.is_baseline();
        let straddles = address & 2 != 0 && code.first().is_some_and(|&first| is_wide(first));
        let mut cost =
            BlockCost { arriving: u32::from(overlaps && straddles), ..Default::default() };
        let (mut before, mut folds_it) = (Timing::default(), false);
        let mut halves = code.iter().copied();
        while let Some(first) = halves.next() {
            let second = is_wide(first).then(|| halves.next().unwrap_or(0));
            let mut timing =
                second.map_or_else(|| self.narrow(first), |half| self.wide(first, half));
            if overlaps {
                let waits = timing.address & before.result != 0;
                if before.transfer != Transfer::Load {
                    timing.cycles += u32::from(waits);
                } else if timing.transfer != Transfer::None && !waits {
                    timing.cycles = 1;
                }
                if folds_it && first & 0xFF00 == 0xBF00 && first & 15 != 0 {
                    timing.cycles = 0;
                }
            }
            cost.cycles += timing.cycles;
            let is_indirect = !is_direct_branch(first, second.unwrap_or(0));
            cost.leaving = 1 + u32::from(self == Self::M0 || overlaps && is_indirect);
            folds_it = second.is_none() && timing.cycles == 1 && timing.transfer == Transfer::None;
            before = timing;
        }
        cost
    }

    fn single(self, load: bool, indexed: bool, address: Registers, data: Registers) -> Timing {
        if load {
            return Timing { cycles: 2, transfer: Transfer::Load, address, result: data };
        }
        let cycles = 1 + u32::from(indexed || self.is_baseline());
        Timing { cycles, transfer: Transfer::Store, address, result: 0 }
    }

    fn narrow(self, code: u16) -> Timing {
        let load = code & 0x0800 != 0;
        match code {
            // CMP, TST and CMN write no register.
            0x2800..0x3000 | 0x4200..0x4240 | 0x4280..0x4300 => Timing::fixed(1),
            0x2000..0x4000 | 0xA000..0xB000 => Timing::computing(1, low(code >> 8)),
            0..0x4400 | 0xB200..0xB300 | 0xBA00..0xBB00 => Timing::computing(1, low(code)),
            // ADD and MOV with high registers.
            0x4400..0x4500 | 0x4600..0x4700 => Timing::computing(1, any(code & 7 | code >> 4 & 8)),
            // From the PC or the stack pointer.
            0x4800..0x5000 | 0x9000..0xA000 => self.single(load, false, 0, low(code >> 8)),
            0x5000..0x6000 => {
                self.single(code >= 0x5600, true, low(code >> 3) | low(code >> 6), low(code))
            }
            0x6000..0x9000 => self.single(load, false, low(code >> 3), low(code)),
            // PUSH and POP. The M0+ takes a cycle more to return.
            0xB400..0xB600 | 0xBC00..0xBE00 => {
                let returns = self.is_baseline() && code >= 0xBD00;
                Timing::multiple((code & 0x1FF).count_ones() + u32::from(returns), 0)
            }
            0xC000..0xD000 => Timing::multiple((code & 0xFF).count_ones(), low(code >> 8)),
            _ => Timing::fixed(1),
        }
    }

    fn wide(self, first: u16, second: u16) -> Timing {
        let (base, result) = (any(first), any(second >> 8));
        match first {
            // The M23's SDIV and UDIV, at their fastest.
            0xFB90..0xFBC0 if self.is_baseline() => Timing::fixed(17),
            _ if self.is_baseline() => Timing::fixed(2),
            0xE800..0xEA00 if first & 0x40 == 0 => Timing::multiple(second.count_ones(), base),
            // LDRD and STRD; otherwise an exclusive access or a table branch.
            0xE800..0xEA00 => Timing::multiple(1 + u32::from(first & 0x0120 != 0), base),
            0xF800..0xFA00 => {
                let indexed = first & 0x80 == 0 && second & 0x0FC0 == 0 && base != 0;
                let address = if indexed { base | any(second) } else { base };
                self.single(first & 0x10 != 0, indexed, address, any(second >> 12))
            }
            // SDIV and UDIV take from 2 to 12.
            0xFB90..0xFBA0 | 0xFBB0..0xFBC0 => Timing::fixed(7),
            0xFB80..0xFC00 if self == Self::M3 => Timing::fixed(4 + u32::from(first & 0x40 != 0)),
            0xFB00..0xFB10 if self == Self::M3 => {
                Timing::computing(1 + u32::from(second >> 12 != 15), result)
            }
            0xEA00..0xEC00 | 0xFA00..0xFC00 => Timing::computing(1, result),
            0xF000..0xF800 if second & 0x8000 == 0 => Timing::computing(1, result),
            0xEC00..0xEF00 if second & 0x0E00 == 0x0A00 => self.floating_point(first, second),
            _ => Timing::fixed(1),
        }
    }

    fn floating_point(self, first: u16, second: u16) -> Timing {
        match first {
            // VMOV of two registers.
            0xEC40..0xEC60 => Timing::fixed(2),
            // VLDR and VSTR, of a double and of a single.
            0xED00..0xEE00 if first & 0x20 == 0 => match second & 0x0100 {
                0 => self.single(first & 0x10 != 0, false, any(first), 0),
                _ => Timing::multiple(2, any(first)),
            },
            0xEC00..0xEE00 => Timing::multiple(u32::from(second & 0xFF), any(first)),
            _ if second & 0x10 != 0 => Timing::fixed(1),
            // VSQRT
            _ if first & 0xBF == 0xB1 && second & 0xC0 == 0xC0 => Timing::fixed(14),
            _ => match first & 0xB0 {
                // VDIV
                0x80 => Timing::fixed(14),
                // The multiply-adds.
                0x00 | 0x10 | 0x90 | 0xA0 => Timing::fixed(3),
                _ => Timing::fixed(1),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Pipeline::{M0, M0Plus, M3, M4};

    const LDR_R0_R1: u16 = 0x6808;
    const LDR_R2_R1: u16 = 0x680A;
    const LDR_R2_R0: u16 = 0x6802;
    const ADDS_R1_4: u16 = 0x3104;
    const SMLAL: [u16; 2] = [0xFBC2, 0x0103];

    #[test]
    fn a_load_overlaps_the_one_before_unless_it_needs_its_result() {
        assert_eq!(M4.block(0, &[LDR_R0_R1, LDR_R2_R1]).cycles, 3);
        assert_eq!(M4.block(0, &[LDR_R0_R1, LDR_R2_R0]).cycles, 4);
        assert_eq!(M0Plus.block(0, &[LDR_R0_R1, LDR_R2_R1]).cycles, 4);
    }

    #[test]
    fn an_address_computed_just_before_costs_a_cycle() {
        assert_eq!(M4.block(0, &[ADDS_R1_4, LDR_R0_R1]).cycles, 4);
        assert_eq!(M4.block(0, &[LDR_R0_R1, ADDS_R1_4]).cycles, 3);
    }

    #[test]
    fn long_multiplies_are_slow_on_the_m3_alone() {
        assert_eq!([M3, M4].map(|core| core.block(0, &SMLAL).cycles), [5, 1]);
    }

    #[test]
    fn branches_cost_by_their_kind_and_their_target() {
        let (bne, bx_lr) = (0xD1FC, 0x4770);
        assert_eq!([bne, bx_lr].map(|branch| M4.block(0, &[branch]).leaving), [1, 2]);
        assert_eq!([M0, M0Plus].map(|core| core.block(0, &[bne]).leaving), [2, 1]);
        assert_eq!([0, 2].map(|address| M4.block(address, &SMLAL).arriving), [0, 1]);
    }
}
