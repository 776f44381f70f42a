//! The 32-bit encodings of the integer unit.

use super::Operand::Constant;
use super::Operation::{self, Add, Subtract};
use super::{
    Bits, Class, Effect, FLAGS, Instruction, LR, Operand, PC, STATUS, Shift, Transfer, ZERO,
    base_of, float, helium, only,
};

pub fn decode(code: Bits, literals: u32) -> Instruction {
    let [n, m] = [16, 0].map(|lowest| code.register(lowest));
    match code.0 >> 16 {
        0xE800..0xEA00 if !code.has(22) => {
            let registers = code.field(0, 16).into();
            Instruction::multiple(code.has(20), n, registers, code.has(23), code.has(21))
        }
        0xE800..0xEA00 if code.has(24) || code.has(21) => {
            let pair = Transfer::new(code.has(20), 4, code.register(12), base_of(n, literals));
            let pair = pair.indexed(n, 4 * code.field(0, 8), [24, 23, 21].map(|bit| code.has(bit)));
            let pair = Transfer { second: Some(code.register(8)), ..pair };
            Instruction::transfer(Class::Multiple(2), pair)
        }
        // TBB and TBH, which load before they branch.
        0xE8D0..0xE8E0 if code.matches(0xFFE0, 0xF000) => {
            Instruction::opaque(Class::Multiple(4), 0, only(n) | only(m))
        }
        0xE800..0xEA00 => Instruction::unknown(),
        // Armv8.1-M's conditional selects, and its long and saturating shifts.
        0xEA50..0xEA60 if m == 13 || m == 15 && !code.matches(0xC000, 0x8000) => {
            let value = match code.register(8) {
                PC => only(n),
                high => only(n & !1) | only(high),
            };
            let amount = if m == 13 { only(code.register(12)) } else { 0 };
            Instruction::opaque(Class::Saturate, value, value | amount)
        }
        0xEA50..0xEA60 if code.has(15) => {
            Instruction::opaque(Class::Alu, only(code.register(8)), only(n) | only(m) | 1 << FLAGS)
        }
        0xEA00..0xEC00 => arithmetic(code, Operand::shifted(m, code.field(4, 2), position(code))),
        0xEC00..0xEF00 | 0xFC00..0xFF00 if matches!(code.field(8, 4), 9..=11) => {
            float::decode(code, literals)
        }
        0xEC00..0xEF00 | 0xFC00..0xFF00 if !matches!(code.field(8, 4), 8 | 14 | 15) => {
            Instruction::unknown()
        }
        0xEC00..0xF000 | 0xFC00.. => helium::decode(code),
        0xF000..0xF800 if code.has(15) => control(code),
        0xF000..0xF800 if code.has(25) => plain_immediate(code, literals),
        0xF000..0xF800 => arithmetic(code, Constant(expanded(immediate(code)))),
        0xF800..0xFA00 => single(code, literals),
        0xFA00..0xFB00 => on_registers(code),
        _ => multiply(code),
    }
}

/// The amount of a shift, or the lowest bit of a field.
fn position(code: Bits) -> u32 {
    code.field(12, 3) << 2 | code.field(6, 2)
}

fn immediate(code: Bits) -> u32 {
    code.field(26, 1) << 11 | code.field(12, 3) << 8 | code.field(0, 8)
}

/// The manual's `ThumbExpandImm`.
fn expanded(immediate: u32) -> u32 {
    match immediate >> 8 {
        copies @ 0..4 => {
            (immediate & 0xFF) * [1, 0x1_0001, 0x100_0100, 0x101_0101][copies as usize]
        }
        _ => (immediate & 0x7F | 0x80).rotate_right(immediate >> 7),
    }
}

fn arithmetic(code: Bits, right: Operand) -> Instruction {
    let operation = match code.field(21, 4) {
        0 => Operation::And,
        1 => Operation::AndNot,
        2 => Operation::Or,
        3 => Operation::OrNot,
        4 => Operation::Xor,
        // PKHBT and PKHTB
        6 => Operation::Insert(if code.has(5) { 0xFFFF } else { 0xFFFF_0000 }),
        8 => Add,
        10 => Operation::AddWithCarry,
        11 => Operation::SubtractWithCarry,
        13 => Subtract,
        _ => Operation::SubtractFrom,
    };
    let left = Operand::of(code.register(16));
    let instruction = Instruction::compute(operation, code.register(8), left, right);
    match operation {
        Operation::Insert(_) => {
            Instruction { class: Class::Lanes, early: right.registers(), ..instruction }
        }
        _ => instruction.setting_flags(code.has(20)),
    }
}

fn plain_immediate(code: Bits, literals: u32) -> Instruction {
    let (n, to, lowest, last) =
        (code.register(16), code.register(8), position(code), code.field(0, 5));
    let (small, [base, _]) = (Constant(immediate(code)), base_of(n, literals));
    let half = code.field(16, 4) << 12 | immediate(code);
    let insert =
        |mask, from| Instruction::compute(Operation::Insert(mask), to, Operand::of(to), from);
    match code.field(20, 5) {
        0 => Instruction::compute(Add, to, base, small),
        10 => Instruction::compute(Subtract, to, base, small),
        4 => Instruction::copy(to, Constant(half)),
        12 => insert(0xFFFF_0000, Constant(half << 16)),
        // SBFX and UBFX
        20 | 28 => {
            let extend = Operation::Extend { bits: last + 1, signed: !code.has(23) };
            let field = Operand::Shifted(n, Shift::Right, lowest);
            let instruction = Instruction::compute(extend, to, ZERO, field);
            Instruction { class: Class::Field, early: only(n), ..instruction }
        }
        // BFI and BFC
        22 => {
            let from = if n == PC { ZERO } else { Operand::Shifted(n, Shift::Left, lowest) };
            let instruction = insert(!0 << lowest & !0 >> (31 - last), from);
            Instruction { class: Class::Lanes, early: 0, ..instruction }
        }
        _ => Instruction { early: only(n), ..Instruction::opaque(Class::Saturate, only(to), 0) },
    }
}

fn control(code: Bits) -> Instruction {
    let n = only(code.register(16));
    match code.field(12, 3) {
        // Armv8.1-M's branch futures, and then its loops and VCTP.
        4 | 6 if code.field(23, 4) != 0 => Instruction::unknown(),
        4 if code.field(16, 4) == 15 => Instruction::opaque(Class::LoopEnd, 0, 0),
        6 if code.has(11) => Instruction::opaque(Class::Predicate, 1 << STATUS, n),
        4 | 6 => Instruction::opaque(Class::Alu, only(LR), n),
        // NOP, among the system instructions.
        0 if code.0 == 0xF3AF_8000 => Instruction::opaque(Class::Hint, 0, 0),
        0 | 2 if code.field(23, 3) == 7 => Instruction::unknown(),
        0 | 2 => Instruction::branch(1 << FLAGS),
        _ => Instruction::branch(0),
    }
}

fn single(code: Bits, literals: u32) -> Instruction {
    let (n, bytes) = (code.register(16), 1 << code.field(21, 2));
    let plain = Transfer::new(code.has(20), bytes, code.register(12), base_of(n, literals));
    let transfer = if n == PC || code.has(23) {
        plain.indexed(n, code.field(0, 12), [true, code.has(23), false])
    } else if code.has(11) {
        plain.indexed(n, code.field(0, 8), [10, 9, 8].map(|bit| code.has(bit)))
    } else {
        let index = Operand::Shifted(code.register(0), Shift::Left, code.field(4, 2));
        Transfer { address: [Operand::of(n), index], ..plain }
    };
    Instruction::single(Transfer { signed: code.has(24), ..transfer })
}

fn on_registers(code: Bits) -> Instruction {
    let [n, to, m] = [16, 8, 0].map(|lowest| code.register(lowest));
    let opaque = |class| Instruction::opaque(class, only(to), only(n) | only(m));
    match (code.has(23), code.has(7)) {
        (false, false) => {
            let shift = Operation::Shift(Shift::of(code.field(21, 2)));
            let instruction = Instruction::compute(shift, to, Operand::of(n), Operand::of(m));
            instruction.setting_flags(code.has(20))
        }
        (false, true) => {
            let bits = if code.has(22) { 8 } else { 16 };
            let extend = Operation::Extend { bits, signed: !code.has(20) };
            let rotated = Operand::Shifted(m, Shift::Rotate, 8 * code.field(4, 2));
            let effect = Instruction::compute(extend, to, Operand::of(n), rotated).effect;
            Instruction {
                // SXTB16 and its kin make data alone.
                effect: if code.has(21) { Effect::Opaque } else { effect },
                early: if n == PC { 0 } else { only(m) },
                ..opaque(Class::Lanes)
            }
        }
        (true, false) if code.field(4, 2) == 1 => opaque(Class::Saturate),
        (true, false) => opaque(Class::Lanes),
        (true, true) => match code.field(20, 2) {
            0 => opaque(Class::Saturate),
            1 => opaque(Class::Field),
            // SEL and CLZ
            _ => opaque(Class::Lanes),
        },
    }
}

fn multiply(code: Bits) -> Instruction {
    let [n, sum, to, m] = [16, 12, 8, 0].map(|lowest| code.register(lowest));
    let (factors, reads) = ([n, m].map(Operand::of), only(n) | only(m));
    let long = Instruction::opaque(Class::Multiply, only(sum) | only(to), reads);
    match code.field(20, 4) {
        0 => Instruction::multiply(to, factors, Operand::of(sum), [false, code.has(4)]),
        1 => {
            let half =
                |register, top| Operand::Shifted(register, Shift::Right, 16 * code.field(top, 1));
            Instruction::multiply(to, [half(n, 5), half(m, 4)], Operand::of(sum), [true, false])
        }
        2..8 => Instruction { writes: only(to), late: only(sum), ..long },
        8 | 10 => {
            let effect = Effect::MultiplyLong { to: [sum, to], factors, signed: !code.has(21) };
            Instruction { effect, ..long }
        }
        9 | 11 => {
            let divide = Operation::Divide { signed: !code.has(21) };
            Instruction::compute(divide, to, factors[0], factors[1]).timed_as(Class::Divide)
        }
        // SMLAL, SMLALD and the other sums of 64 bits.
        _ => Instruction { late: long.writes, ..long },
    }
}
