//! Finds the addresses that a block reads and writes, which QEMU's log does not show.
//!
//! The log does show the registers before each block. From those, the block's integer arithmetic is
//! done again, over a copy of the memory so that spilled pointers come back. Other results, such as
//! sums of products, become a byte of noise, which indexes a table as well as the real value does.
//! The next block starts from QEMU's registers again, so no error in them outlives a block.

use fastrand::Rng;

use super::super::machine::MEMORY_BYTES;
use super::super::thumb::{
    Effect, FLAGS, Instruction, Operand, Operation, REGISTERS, Shift, Transfer, each,
};

/// A load or a store of one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub address: u32,
    pub bytes: u32,
    pub in_flash: bool,
}

struct Region {
    start: u32,
    bytes: Vec<u8>,
}

impl Region {
    fn at(&mut self, address: u32, bytes: u32) -> Option<&mut [u8]> {
        let offset = address.checked_sub(self.start)? as usize;
        self.bytes.get_mut(offset..offset + bytes as usize)
    }
}

pub struct Replay {
    /// The flags are the top four bits of theirs.
    registers: [u32; REGISTERS],
    flash: Region,
    ram: Region,
    noise: Rng,
}

impl Replay {
    /// `image` is the code and the constants, from `flash` on.
    pub fn new(flash: u32, image: Vec<u8>, ram: u32) -> Self {
        let (mut noise, mut bytes) = (Rng::with_seed(1), vec![0; MEMORY_BYTES]);
        noise.fill(&mut bytes);
        let (flash, ram) = (Region { start: flash, bytes: image }, Region { start: ram, bytes });
        Self { registers: [0; REGISTERS], flash, ram, noise }
    }

    /// Runs `instructions` from r0 to r14 and the status register.
    pub fn run(
        &mut self,
        registers: &[u32; 16],
        instructions: &[Instruction],
        on_access: &mut impl FnMut(Access),
    ) {
        self.registers[..16].copy_from_slice(registers);
        // The manual's ITSTATE.
        let mut state = 0u8;
        for instruction in instructions {
            let is_skipped = state & 15 != 0 && !self.holds(state >> 4);
            state = if state & 7 == 0 { 0 } else { state & 0xE0 | state << 1 & 0x1F };
            match instruction.effect {
                _ if is_skipped => {}
                Effect::IfThen(next) => state = next,
                Effect::Transfer(transfer) => self.transfer(transfer, on_access),
                Effect::Compute { operation, to, operands } => {
                    let (result, flags) = self.compute(operation, operands);
                    if let Some(to) = to {
                        self.registers[usize::from(to)] = result;
                    }
                    if instruction.writes >> FLAGS & 1 == 1 {
                        self.registers[usize::from(FLAGS)] = flags;
                    }
                }
                Effect::Multiply { to, factors: [left, right], halves, sum, subtracts } => {
                    let bits = if halves { 16 } else { 32 };
                    let factor = |operand| extended(self.value(operand), bits, true);
                    let product = factor(left).wrapping_mul(factor(right));
                    let product = if subtracts { product.wrapping_neg() } else { product };
                    self.registers[usize::from(to)] = self.value(sum).wrapping_add(product);
                }
                Effect::MultiplyLong { to: [low, high], factors, signed } => {
                    let [left, right] = factors.map(|factor| widened(self.value(factor), signed));
                    let product = left.wrapping_mul(right);
                    self.registers[usize::from(low)] = product as u32;
                    self.registers[usize::from(high)] = (product >> 32) as u32;
                }
                Effect::Opaque => {
                    for register in each(instruction.writes) {
                        self.registers[register] = self.noise.u32(..) & 0x7F;
                    }
                }
            }
        }
    }

    fn value(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Constant(value) => value,
            Operand::Shifted(register, _, 0) => self.registers[usize::from(register)],
            Operand::Shifted(register, shift, amount) => {
                shifted(self.registers[usize::from(register)], shift, amount).0
            }
        }
    }

    fn flag(&self, bit: u32) -> bool {
        self.registers[usize::from(FLAGS)] >> bit & 1 == 1
    }

    fn holds(&self, condition: u8) -> bool {
        let [negative, zero, carry, overflow] = [31, 30, 29, 28].map(|bit| self.flag(bit));
        let holds = match condition >> 1 {
            0 => zero,
            1 => carry,
            2 => negative,
            3 => overflow,
            4 => carry && !zero,
            5 => negative == overflow,
            6 => negative == overflow && !zero,
            _ => return true,
        };
        holds != (condition & 1 == 1)
    }

    /// The result, and the flags that it would set.
    fn compute(&self, operation: Operation, operands: [Operand; 2]) -> (u32, u32) {
        let (left, right, carry) =
            (self.value(operands[0]), self.value(operands[1]), self.flag(29));
        let add = |left: u32, right: u32, carry: bool| {
            let (sum, carry) = left.carrying_add(right, carry);
            (sum, carry, ((left ^ sum) & (right ^ sum)) >> 31 == 1)
        };
        let logical = |result| match operands[1] {
            Operand::Shifted(register, shift, amount @ 1..) => {
                let (_, carry) = shifted(self.registers[usize::from(register)], shift, amount);
                (result, carry, self.flag(28))
            }
            _ => (result, carry, self.flag(28)),
        };
        let (result, carry, overflow) = match operation {
            Operation::Add => add(left, right, false),
            Operation::AddWithCarry => add(left, right, carry),
            Operation::Subtract => add(left, !right, true),
            Operation::SubtractWithCarry => add(left, !right, carry),
            Operation::SubtractFrom => add(!left, right, true),
            Operation::And => logical(left & right),
            Operation::AndNot => logical(left & !right),
            Operation::Or => logical(left | right),
            Operation::OrNot => logical(left | !right),
            Operation::Xor => logical(left ^ right),
            Operation::Shift(shift) => logical(shifted(left, shift, right & 0xFF).0),
            Operation::Insert(mask) => logical(left & !mask | right & mask),
            Operation::Extend { bits, signed } => add(left, extended(right, bits, signed), false),
            Operation::Divide { signed } => logical(
                widened(left, signed).checked_div(widened(right, signed)).unwrap_or(0) as u32,
            ),
        };
        let flags = u32::from(result == 0) << 2 | u32::from(carry) << 1 | u32::from(overflow);
        (result, result & 1 << 31 | flags << 28)
    }

    fn transfer(&mut self, transfer: Transfer, on_access: &mut impl FnMut(Access)) {
        let Transfer { load, bytes, signed, registers, second, address: [base, offset], update } =
            transfer;
        let mut address = self.value(base).wrapping_add(self.value(offset));
        for register in each(registers).chain(second.map(usize::from)) {
            let constant = self.flash.at(address, bytes);
            on_access(Access { address, bytes, in_flash: constant.is_some() });
            match constant.or_else(|| self.ram.at(address, bytes)) {
                // A load of the PC ends the block.
                Some(memory) if load && register != usize::from(FLAGS) => {
                    let mut word = [0; 4];
                    word[..memory.len()].copy_from_slice(memory);
                    self.registers[register] =
                        extended(u32::from_le_bytes(word), 8 * bytes, signed);
                }
                Some(memory) if !load => {
                    memory
                        .copy_from_slice(&self.registers[register].to_le_bytes()[..bytes as usize]);
                }
                _ => {}
            }
            address = address.wrapping_add(bytes);
        }
        if let Some((base, step)) = update {
            self.registers[usize::from(base)] =
                self.registers[usize::from(base)].wrapping_add(step);
        }
    }
}

/// The result, and the last bit that was shifted out.
fn shifted(value: u32, shift: Shift, amount: u32) -> (u32, bool) {
    let bit = |index: u32| value.unbounded_shr(index) & 1 == 1;
    let result = match shift {
        Shift::Left => return (value.unbounded_shl(amount), bit(32u32.wrapping_sub(amount))),
        Shift::Right => value.unbounded_shr(amount),
        Shift::Arithmetic => (value as i32).unbounded_shr(amount) as u32,
        Shift::Rotate => value.rotate_right(amount),
    };
    (result, bit(amount.wrapping_sub(1)))
}

fn extended(value: u32, bits: u32, signed: bool) -> u32 {
    let top = value << (32 - bits);
    if signed { (top as i32 >> (32 - bits)) as u32 } else { top >> (32 - bits) }
}

fn widened(value: u32, signed: bool) -> i64 {
    if signed { (value as i32).into() } else { value.into() }
}
