//! The encodings of Helium, by the pipe and the latency that each has on the M55.

use super::Pipe::{self, Integer, Memory, Multiply};
use super::{Bits, Class, Instruction, Registers, S0, STATUS, only};

/// The fields that most encodings share.
#[derive(Clone, Copy)]
struct Fields {
    code: Bits,
    d: Registers,
    n: Registers,
    m: Registers,
    /// The core register that a form with a scalar has in place of `m`.
    scalar: Registers,
    /// A size of 3 selects floats, or a form with one source.
    sizeless: bool,
}

pub fn decode(code: Bits) -> Instruction {
    let [d, n, m] = [13, 17, 1].map(|lowest| 15 << (u32::from(S0) + 4 * code.field(lowest, 3)));
    let (scalar, sizeless) = (only(code.register(0)), code.field(20, 2) == 3);
    let fields = Fields { code, d, n, m, scalar, sizeless };
    match (code.field(24, 2), code.has(23), code.field(8, 4)) {
        (3, false, _) => fields.of_two_vectors(),
        (3, true, _) => fields.of_one_vector(),
        (2, true, _) if !code.has(6) => fields.reduction(),
        // VSHLC
        (2, true, _) if code.matches(0x1020_1FF0, 0x20_0FC0) => {
            Instruction { updates: scalar, ..fields.on(Integer, 1, d | scalar) }
        }
        // VMOVL and VSHLL, and the shifts that narrow.
        (2, true, _) if code.has(21) => fields.on(Integer, 1, m),
        (2, true, _) => fields.on(Integer, 3, d | m),
        (2, false, 14) => fields.product(),
        (2, false, _) => fields.sum_or_comparison(),
        // VCADD and VCMLA
        (.., 8) => fields.on(Multiply, 2, d | n | m),
        _ => fields.transfer(),
    }
}

impl Fields {
    fn on(self, pipe: Pipe, latency: u32, reads: Registers) -> Instruction {
        Instruction::opaque(Class::Vector(pipe, latency), self.d, reads)
    }

    fn of_two_vectors(self) -> Instruction {
        let sources = self.n | self.m;
        match (self.code.field(8, 4), self.code.has(4)) {
            // VMUL, VQDMULH and VFMA
            (9 | 11, _) | (13, true) => self.on(Multiply, 2, sources),
            (12, _) => self.on(Multiply, 2, self.d | sources),
            // Sums and extremes of floats.
            (13.., _) => self.on(Multiply, 1, sources),
            // Shifts that round or saturate.
            (5, _) | (4, true) => self.on(Integer, 2, sources),
            _ => self.on(Integer, 1, sources),
        }
    }

    fn of_one_vector(self) -> Instruction {
        let (code, kind) = (self.code, self.code.field(8, 4));
        match (code.has(4), code.field(19, 3)) {
            // VORR and VBIC of a constant, and VMVN and VMOV of one.
            (true, 0) if kind & 1 == 1 && kind < 12 => self.on(Integer, 1, self.d),
            (true, 0) if code.has(5) && kind < 14 => self.on(Integer, 1, 0),
            (true, 0) => self.on(Multiply, 2, 0),
            // Conversions with a fraction, and shifts by a constant.
            (true, _) if kind >= 12 => self.on(Multiply, 2, self.m),
            (true, _) => self.on(Integer, if matches!(kind, 2 | 6 | 7) { 2 } else { 1 }, self.m),
            (false, _) => match code.field(16, 2) {
                // VABS and VNEG of floats, and then roundings and conversions.
                1 if code.has(10) => self.on(Multiply, 1, self.m),
                2 | 3 => self.on(Multiply, 2, self.m),
                _ => self.on(Integer, 1, self.m),
            },
        }
    }

    /// Into core registers.
    fn reduction(self) -> Instruction {
        let code = self.code;
        let into = |pipe, latency, cores: Registers, reads| {
            Instruction::opaque(Class::Vector(pipe, latency), cores, reads)
        };
        if code.matches(0x0FF1_0F01, 0x0EE0_0F00) {
            // VMAXV and VMINV
            let core = only(code.register(12));
            return into(Integer, 2 + code.field(18, 2) % 3, core, core | self.m);
        }
        if code.matches(0x0FC1_0F21, 0x0E80_0F01) && code.field(20, 2) != 3 && code.has(8) {
            // VABAV
            let core = only(code.register(12));
            return into(Integer, 3, core, core | self.n | self.m);
        }
        let cores = only(code.register(12) & !1) | only(code.register(20) << 1 & 15 | 1);
        let is_sum = code.has(8) && code.has(16);
        let sources = self.m | if is_sum { 0 } else { self.n };
        into(Multiply, 2, cores, sources | if code.has(5) { cores } else { 0 })
    }

    fn product(self) -> Instruction {
        let Self { code, d, n, m, scalar, sizeless } = self;
        match (code.has(6), code.has(16)) {
            (false, true) if sizeless && code.has(0) => match (code.field(16, 4), code.has(7)) {
                (15, _) => self.on(Multiply, 2, d | m),
                // VSHLL, and VMAXA and VMINA.
                (1 | 5, false) | (3 | 7 | 11, true) => self.on(Integer, 1, m),
                // VMOVN and VQMOVN
                _ => self.on(Integer, 3, d | m),
            },
            (false, _) => self.on(Multiply, 2, n | m),
            // Shifts by a register, and VBRSR.
            (true, true) if code.has(12) && code.has(5) && (sizeless || code.has(28)) => {
                let plain = !sizeless || !code.has(17) && !code.has(7);
                self.on(Integer, if plain { 1 } else { 2 }, scalar | if sizeless { d } else { n })
            }
            (true, true) if code.has(5) => self.on(Multiply, 2, n | scalar),
            // VMLA, VFMA, VQDMLAH and their kin.
            (true, _) => self.on(Multiply, 2, d | n | scalar),
        }
    }

    fn sum_or_comparison(self) -> Instruction {
        let Self { code, n, m, scalar, sizeless, .. } = self;
        let right = if code.has(6) { scalar } else { m };
        if !code.has(16) {
            // VQDMULL and the sums of floats multiply.
            let multiplies = sizeless && (code.has(6) || code.has(0));
            let (pipe, latency) = if multiplies { (Multiply, 2) } else { (Integer, 1) };
            self.on(pipe, latency, n | right)
        } else if code.matches(0xFFBF_1FFF, 0xFE31_0F4D) {
            // VPST and VPNOT
            Instruction::opaque(Class::Predicate, 0, 1 << STATUS)
        } else if code.matches(0xFFB1_1F51, 0xFE31_0F01) {
            // VPSEL
            self.on(Integer, 1, n | m | 1 << STATUS)
        } else if !code.has(28) && !sizeless && code.field(4, 3) == 4 {
            // VADD and VSUB of a scalar.
            self.on(Integer, 1, n | scalar)
        } else if !code.has(28) && !sizeless {
            // VIDUP and its kin.
            let (counter, limit) = (only(code.register(16) & !1), only(code.register(0) | 1));
            Instruction { updates: counter, ..self.on(Integer, 1, counter | limit) }
        } else {
            Instruction::opaque(Class::Vector(Multiply, 1), 1 << STATUS, n | right)
        }
    }

    fn transfer(self) -> Instruction {
        let Self { code, d, n, m, .. } = self;
        // VLD2 and VST2 move parts of two registers, and VLD4 and VST4 of four.
        let interleaves = code.matches(0xFF80_1000, 0xFC80_1000);
        let d = match (interleaves, code.has(0)) {
            (false, _) => d,
            (true, false) => (d * 0x11) & !(!0 << STATUS),
            (true, true) => (d * 0x1111) & !(!0 << STATUS),
        };
        let access = |class, base: Registers, offsets| {
            let (writes, late) = if code.has(20) { (d, 0) } else { (0, d) };
            let updates = if code.has(21) { base } else { 0 };
            Instruction { late, updates, ..Instruction::opaque(class, writes, base | offsets) }
        };
        let (base, whole) = (only(code.register(16)), code.has(12));
        if code.matches(0xFE00_1F80, 0xEC00_0F80) {
            // VLDR and VSTR of the predicate, or of another system register.
            let (writes, late) = if code.has(20) { (1 << STATUS, 0) } else { (0, 1 << STATUS) };
            Instruction { writes, late, ..access(Class::FloatLoad, base, 0) }
        } else if whole && code.has(28) && code.has(24) {
            access(Class::Gather(4 >> code.field(8, 1)), n, 0)
        } else if whole {
            access(Class::Vector(Memory, 1), base, 0)
        } else if code.has(24) || code.has(21) {
            // Those that widen or narrow.
            access(Class::Vector(Memory, 1), only(code.register(16) & 7), 0)
        } else if code.has(23) {
            access(Class::Gather(16 >> code.field(7, 2)), base, m)
        } else if code.has(20) {
            // VMOV of two lanes.
            self.on(Integer, 1, base | self.scalar)
        } else {
            Instruction::opaque(Class::Vector(Multiply, 1), base | self.scalar, d)
        }
    }
}
