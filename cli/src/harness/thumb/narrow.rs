//! The 16-bit encodings.

use super::Operand::Constant;
use super::Operation::{self, Add, Subtract};
use super::{
    Bits, Class, Effect, FLAGS, Instruction, LR, Operand, PC, Register, SP, Shift, Transfer, ZERO,
    only,
};

/// Inside an IT block, which makes it `conditional`, only a comparison sets the flags.
pub fn decode(code: Bits, literals: u32, conditional: bool) -> Instruction {
    let low = |lowest| code.field(lowest, 3) as Register;
    let operand = |lowest| Operand::of(low(lowest));
    let compute = |operation, to, left, right| {
        Instruction::compute(operation, to, left, right).setting_flags(to == PC || !conditional)
    };
    let (byte, load) = (code.field(0, 8), code.has(11));
    let word_at =
        |base| Instruction::single(Transfer::new(load, 4, low(8), [base, Constant(4 * byte)]));
    let by_offset = |bytes| {
        let address = [operand(3), Constant(bytes * code.field(6, 5))];
        Instruction::single(Transfer::new(load, bytes, low(0), address))
    };
    let stack = Operand::of(SP);
    match code.0 {
        0x0000..0x1800 => {
            let shifted = Operand::shifted(low(3), code.field(11, 2), code.field(6, 5));
            compute(Operation::Or, low(0), ZERO, shifted)
        }
        0x1800..0x2000 => {
            let right = if code.has(10) { Constant(code.field(6, 3)) } else { operand(6) };
            compute(if code.has(9) { Subtract } else { Add }, low(0), operand(3), right)
        }
        0x2000..0x2800 => compute(Operation::Or, low(8), ZERO, Constant(byte)),
        0x2800..0x3000 => compute(Subtract, PC, operand(8), Constant(byte)),
        0x3000..0x3800 => compute(Add, low(8), operand(8), Constant(byte)),
        0x3800..0x4000 => compute(Subtract, low(8), operand(8), Constant(byte)),
        0x4000..0x4400 => {
            let (operation, to, left) = match (code.field(6, 4), low(0), operand(0)) {
                (0, to, left) => (Operation::And, to, left),
                (1, to, left) => (Operation::Xor, to, left),
                (kind @ 2..=4, to, left) => (Operation::Shift(Shift::of(kind - 2)), to, left),
                (5, to, left) => (Operation::AddWithCarry, to, left),
                (6, to, left) => (Operation::SubtractWithCarry, to, left),
                (7, to, left) => (Operation::Shift(Shift::Rotate), to, left),
                (8, _, left) => (Operation::And, PC, left),
                (9, to, _) => (Subtract, to, ZERO),
                (10, _, left) => (Subtract, PC, left),
                (11, _, left) => (Add, PC, left),
                (12, to, left) => (Operation::Or, to, left),
                (13, to, left) => {
                    return Instruction::multiply(to, [left, operand(3)], ZERO, [false; 2]);
                }
                (14, to, left) => (Operation::AndNot, to, left),
                (_, to, _) => (Operation::OrNot, to, ZERO),
            };
            compute(operation, to, left, operand(3))
        }
        0x4400..0x4800 => {
            let (to, right) = (low(0) | u8::from(code.has(7)) << 3, Operand::of(code.register(3)));
            match code.field(8, 2) {
                1 => compute(Subtract, PC, Operand::of(to), right),
                0 if to != PC => Instruction::compute(Add, to, Operand::of(to), right),
                2 if to != PC => Instruction::copy(to, right),
                _ => Instruction::opaque(Class::Branch, 0, right.registers()),
            }
        }
        0x4800..0x5000 => word_at(Constant(literals)),
        0x5000..0x6000 => {
            let kind = code.field(9, 3);
            let bytes = [4, 2, 1, 1, 4, 2, 1, 2][kind as usize];
            let transfer = Transfer::new(kind >= 3, bytes, low(0), [operand(3), operand(6)]);
            Instruction::single(Transfer { signed: kind & 3 == 3, ..transfer })
        }
        0x6000..0x7000 => by_offset(4),
        0x7000..0x8000 => by_offset(1),
        0x8000..0x9000 => by_offset(2),
        0x9000..0xA000 => word_at(stack),
        0xA000..0xA800 => Instruction::copy(low(8), Constant(literals + 4 * byte)),
        0xA800..0xB000 => Instruction::compute(Add, low(8), stack, Constant(4 * byte)),
        0xB000..0xB100 => {
            let operation = if code.has(7) { Subtract } else { Add };
            Instruction::compute(operation, SP, stack, Constant(4 * code.field(0, 7)))
        }
        // CBZ and CBNZ
        _ if code.matches(0xF500, 0xB100) => Instruction::branch(only(low(0))),
        0xB200..0xB300 => {
            let bits = if code.has(6) { 8 } else { 16 };
            let extend = Operation::Extend { bits, signed: !code.has(7) };
            Instruction::compute(extend, low(0), ZERO, operand(3)).timed_as(Class::Lanes)
        }
        0xB400..0xB600 => {
            let registers = byte | code.field(8, 1) << LR;
            Instruction::multiple(false, SP, registers.into(), false, true)
        }
        0xBA00..0xBB00 => Instruction::opaque(Class::Field, only(low(0)), only(low(3))),
        0xBC00..0xBE00 => {
            let registers = byte | code.field(8, 1) << PC;
            Instruction::multiple(true, SP, registers.into(), true, true)
        }
        0xBF00..0xC000 if byte & 15 != 0 => Instruction {
            class: Class::Hint,
            effect: Effect::IfThen(byte as u8),
            ..Instruction::default()
        },
        0xC000..0xD000 => {
            let back = !load || !code.has(low(8).into());
            Instruction::multiple(load, low(8), byte.into(), true, back)
        }
        0xD000..0xDE00 => Instruction::branch(1 << FLAGS),
        0xE000.. => Instruction::branch(0),
        // NOP
        0xBF00 => Instruction::opaque(Class::Hint, 0, 0),
        _ => Instruction::unknown(),
    }
}
