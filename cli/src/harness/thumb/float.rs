//! The encodings of the FPU. Firmware is built without double precision, so doubles are only moved.

use super::{
    Bits, Class, FLAGS, Instruction, Operand, PC, Pipe, Register, Registers, S0, STATUS, Transfer,
    base_of, only,
};

pub fn decode(code: Bits, literals: u32) -> Instruction {
    let double = code.field(8, 4) == 11;
    let first = |field: u32, bit: u32| {
        let (field, bit) = (code.field(field, 4), code.field(bit, 1));
        S0 + (field << 1 | if double { 0 } else { bit }) as Register
    };
    let words = |first: Register, count: u32| -> Registers {
        ((1 << count.min(32)) - 1) << first & ((1 << STATUS) - 1)
    };
    let set = |field, bit| words(first(field, bit), 1 + u32::from(double));
    let [d, n, m] = [set(12, 22), set(16, 7), set(0, 5)];
    let (load, base, core) = (code.has(20), code.register(16), code.register(12));
    let between = |float: Register| {
        let (to, from) = if load { (core, float) } else { (float, core) };
        Instruction::copy(to, Operand::of(from)).timed_as(Class::FloatMove)
    };
    let operate = |class, reads| Instruction::opaque(class, d, reads);
    let accumulate = |class| Instruction { late: d, ..operate(class, n | m) };
    match code.0 >> 16 {
        // VMOV of two core registers.
        0xEC40..0xEC60 => {
            let (cores, floats) = (only(core) | only(base), words(first(0, 5), 2));
            let (to, from) = if load { (cores, floats) } else { (floats, cores) };
            Instruction::opaque(Class::FloatMove, to, from)
        }
        0xED00..0xEE00 if !code.has(21) => {
            let class = if load { Class::FloatLoad } else { Class::FloatStore };
            let transfer =
                Transfer { registers: d, ..Transfer::new(load, 4, 0, base_of(base, literals)) };
            let transfer =
                transfer.indexed(base, 4 * code.field(0, 8), [true, code.has(23), false]);
            Instruction::transfer(if double { Class::Multiple(2) } else { class }, transfer)
        }
        0xEC00..0xEE00 => {
            let registers = words(first(12, 22), code.field(0, 8));
            Instruction::multiple(load, base, registers, code.has(23), code.has(21))
        }
        _ if double && !code.has(4) && !code.matches(0xFFBF_0FD0, 0xEEB0_0B40) => {
            Instruction::unknown()
        }
        // VSEL, VMAXNM, and roundings that name their mode.
        0xFC00.. => {
            operate(Class::Float, if code.field(20, 2) == 3 && code.has(23) { m } else { n | m })
        }
        0xEEF0..0xEF00 if code.has(4) && !double => {
            let to = if core == PC { FLAGS } else { core };
            Instruction::opaque(Class::FloatStatus, 1 << to, 1 << STATUS)
        }
        0xEEE0..0xEEF0 if code.has(4) && !double => {
            Instruction::opaque(Class::FloatStatus, 1 << STATUS, only(core))
        }
        _ if code.has(4) && !double => between(first(16, 7)),
        // VDUP
        _ if code.has(4) && code.has(23) && !load => {
            Instruction::opaque(Class::Vector(Pipe::Integer, 1), words(first(16, 7), 4), only(core))
        }
        // VMOV of a lane.
        _ if code.has(4) => between(first(16, 7) + code.field(21, 1) as Register),
        _ => match (code.has(23), code.field(20, 2)) {
            (false, 0 | 1) => accumulate(Class::FloatChained),
            (false, _) => operate(Class::Float, n | m),
            (true, 0) => operate(Class::FloatDivide, n | m),
            (true, 1 | 2) => accumulate(Class::FloatFused),
            (true, _) => match (code.has(6), code.field(16, 4), code.has(7)) {
                (false, ..) => operate(Class::FloatMove, 0),
                (_, 0, false) => operate(Class::FloatMove, m),
                (_, 1, true) => operate(Class::FloatDivide, m),
                (_, 4, _) => Instruction::opaque(Class::FloatStatus, 1 << STATUS, d | m),
                (_, 5, _) => Instruction::opaque(Class::FloatStatus, 1 << STATUS, d),
                _ => operate(Class::Float, m),
            },
        },
    }
}
