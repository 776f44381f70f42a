//! Decodes Thumb code as far as timing needs: the kind of each instruction, the registers that it
//! waits for, and what it does to addresses.

mod float;
mod helium;
mod narrow;
mod wide;

/// A register's number: r0 to r14, the flags, s0 to s31, and the FPU's or Helium's status.
pub type Register = u8;
/// One bit for each [`Register`].
pub type Registers = u64;

const SP: Register = 13;
const LR: Register = 14;
/// In an encoding it stands for the PC, or for no register.
const PC: Register = 15;
/// The flags take the PC's place, which no instruction waits for.
pub const FLAGS: Register = 15;
const S0: Register = 16;
const STATUS: Register = 48;
pub const REGISTERS: usize = 49;

/// Instructions that every core times alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Class {
    #[default]
    Alu,
    /// A shift, or arithmetic on a shifted operand.
    Shift,
    /// Extends, packs and arithmetic on lanes.
    Lanes,
    /// Bit fields and reversals.
    Field,
    Saturate,
    Multiply,
    Divide,
    Load,
    /// Of a byte or a halfword.
    LoadPart,
    Store,
    /// Of so many words, to or from core or float registers.
    Multiple(u32),
    Branch,
    /// The end of a low-overhead loop.
    LoopEnd,
    /// IT and NOP.
    Hint,
    FloatLoad,
    FloatStore,
    FloatMove,
    /// Comparisons, and moves of their result.
    FloatStatus,
    Float,
    /// A multiply-add that rounds twice.
    FloatChained,
    FloatFused,
    /// Square roots too.
    FloatDivide,
    /// A Helium instruction, with its pipe and its latency on the M55.
    Vector(Pipe, u32),
    /// A gather or a scatter of so many elements.
    Gather(u32),
    Predicate,
    /// One that no model's code has had, so that no core has a rule for it: a system, exclusive or
    /// coprocessor instruction, or arithmetic on doubles. A profile stops at it.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Memory,
    Integer,
    Multiply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Left,
    Right,
    Arithmetic,
    Rotate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Constant(u32),
    Shifted(Register, Shift, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    And,
    AndNot,
    Or,
    OrNot,
    Xor,
    Add,
    AddWithCarry,
    Subtract,
    SubtractWithCarry,
    SubtractFrom,
    Shift(Shift),
    /// Adds the low `bits` of the right operand, extended, to the left.
    Extend {
        bits: u32,
        signed: bool,
    },
    /// Takes the bits of the mask from the right operand, and the others from the left.
    Insert(u32),
    Divide {
        signed: bool,
    },
}

/// A load or a store of `registers`, lowest first, and then of `second`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub load: bool,
    /// Of each register.
    pub bytes: u32,
    pub signed: bool,
    /// Bit 15 is the PC here.
    pub registers: Registers,
    pub second: Option<Register>,
    /// The first address is the sum of these two.
    pub address: [Operand; 2],
    /// A register, and what is added to it afterwards.
    pub update: Option<(Register, u32)>,
}

/// What an instruction computes, if that can become an address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effect {
    #[default]
    Opaque,
    Compute {
        operation: Operation,
        to: Option<Register>,
        operands: [Operand; 2],
    },
    /// `to` becomes `sum` plus or minus the product.
    Multiply {
        to: Register,
        factors: [Operand; 2],
        halves: bool,
        sum: Operand,
        subtracts: bool,
    },
    MultiplyLong {
        to: [Register; 2],
        factors: [Operand; 2],
        signed: bool,
    },
    Transfer(Transfer),
    /// The condition and the mask.
    IfThen(u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Instruction {
    pub class: Class,
    pub effect: Effect,
    /// The encoding, if it has 16 bits.
    pub narrow: Option<u16>,
    pub reads: Registers,
    /// Addresses and shifted operands, which are needed sooner than `reads`.
    pub early: Registers,
    /// Accumulators and stored values, which are needed later.
    pub late: Registers,
    pub writes: Registers,
    /// A base register that is written back.
    pub updates: Registers,
}

pub fn is_wide(first: u16) -> bool {
    first >= 0xE800
}

/// The instructions of `code`, which starts at `address`.
pub fn decode(mut address: u32, code: &[u16]) -> Vec<Instruction> {
    let (mut halves, mut instructions) = (code.iter().copied(), Vec::new());
    let mut conditional = 0u32;
    while let Some(first) = halves.next() {
        let literals = (address + 4) & !3;
        let instruction = if is_wide(first) {
            address += 4;
            let word = u32::from(first) << 16 | u32::from(halves.next().unwrap_or(0));
            wide::decode(Bits(word), literals)
        } else {
            address += 2;
            let decoded = narrow::decode(Bits(first.into()), literals, conditional > 0);
            Instruction { narrow: Some(first), ..decoded }
        };
        conditional = match instruction.effect {
            Effect::IfThen(state) => 4 - state.trailing_zeros(),
            _ => conditional.saturating_sub(1),
        };
        instructions.push(instruction);
    }
    instructions
}

/// The numbers of the registers in a set, lowest first.
pub fn each(mut registers: Registers) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (registers != 0).then_some(registers.trailing_zeros() as usize);
        registers &= registers.wrapping_sub(1);
        lowest
    })
}

/// An encoding, with the bits numbered as in Arm's manual.
#[derive(Clone, Copy)]
struct Bits(u32);

impl Bits {
    fn field(self, lowest: u32, width: u32) -> u32 {
        self.0 >> lowest & ((1 << width) - 1)
    }

    fn has(self, bit: u32) -> bool {
        self.field(bit, 1) == 1
    }

    fn matches(self, mask: u32, value: u32) -> bool {
        self.0 & mask == value
    }

    fn register(self, lowest: u32) -> Register {
        self.field(lowest, 4) as Register
    }
}

/// The set of one register, or none for the PC.
fn only(register: Register) -> Registers {
    if register == PC { 0 } else { 1 << register }
}

const ZERO: Operand = Operand::Constant(0);

impl Operand {
    /// A register as it is, or zero for the PC, which is how encodings leave an operand out.
    fn of(register: Register) -> Self {
        if register == PC { ZERO } else { Self::Shifted(register, Shift::Left, 0) }
    }

    /// A register with a shift by a constant, as that is encoded.
    fn shifted(register: Register, kind: u32, amount: u32) -> Self {
        let amount = if amount == 0 && matches!(kind, 1 | 2) { 32 } else { amount };
        Self::Shifted(register, Shift::of(kind), amount)
    }

    fn registers(self) -> Registers {
        match self {
            Self::Constant(_) => 0,
            Self::Shifted(register, ..) => only(register),
        }
    }

    fn is_shifted(self) -> bool {
        matches!(self, Self::Shifted(_, _, 1..))
    }
}

impl Shift {
    fn of(kind: u32) -> Self {
        [Self::Left, Self::Right, Self::Arithmetic, Self::Rotate][kind as usize & 3]
    }
}

impl Instruction {
    fn unknown() -> Self {
        Self::opaque(Class::Unknown, 0, 0)
    }

    fn opaque(class: Class, writes: Registers, reads: Registers) -> Self {
        Self { class, writes, reads, ..Self::default() }
    }

    /// A comparison has the PC for `to`.
    fn compute(operation: Operation, to: Register, left: Operand, right: Operand) -> Self {
        let carries = matches!(operation, Operation::AddWithCarry | Operation::SubtractWithCarry);
        let shifts = right.is_shifted() || matches!(operation, Operation::Shift(_));
        // A plain shift has a shifter of its own, in the ALU's stage.
        let early = if right.is_shifted() && left != ZERO { right.registers() } else { 0 };
        Self {
            class: if shifts { Class::Shift } else { Class::Alu },
            effect: Effect::Compute {
                operation,
                to: (to != PC).then_some(to),
                operands: [left, right],
            },
            reads: left.registers() | right.registers() | u64::from(carries) << FLAGS,
            early,
            writes: only(to),
            ..Self::default()
        }
    }

    fn copy(to: Register, from: Operand) -> Self {
        Self::compute(Operation::Or, to, ZERO, from)
    }

    fn multiply(to: Register, factors: [Operand; 2], sum: Operand, kind: [bool; 2]) -> Self {
        let [halves, subtracts] = kind;
        let reads = factors[0].registers() | factors[1].registers();
        Self {
            effect: Effect::Multiply { to, factors, halves, sum, subtracts },
            late: sum.registers(),
            ..Self::opaque(Class::Multiply, only(to), reads)
        }
    }

    fn transfer(class: Class, transfer: Transfer) -> Self {
        let data = transfer.registers & !(1 << PC) | transfer.second.map_or(0, only);
        Self {
            class,
            effect: Effect::Transfer(transfer),
            early: transfer.address[0].registers() | transfer.address[1].registers(),
            late: if transfer.load { 0 } else { data },
            writes: if transfer.load { data } else { 0 },
            updates: transfer.update.map_or(0, |(base, _)| only(base)),
            ..Self::default()
        }
    }

    fn single(transfer: Transfer) -> Self {
        let class = match transfer {
            Transfer { load: false, .. } => Class::Store,
            Transfer { bytes: 4, .. } => Class::Load,
            _ => Class::LoadPart,
        };
        Self::transfer(class, transfer)
    }

    /// LDM, STM and their kin, upwards from `base` or downwards to it.
    fn multiple(load: bool, base: Register, registers: Registers, up: bool, back: bool) -> Self {
        let words = registers.count_ones();
        let step = if up { 4 * words } else { (4 * words).wrapping_neg() };
        let address = [Operand::of(base), Operand::Constant(if up { 0 } else { step })];
        let update = back.then_some((base, step));
        let transfer = Transfer { registers, update, ..Transfer::new(load, 4, 0, address) };
        Self::transfer(Class::Multiple(words), transfer)
    }

    fn setting_flags(self, sets: bool) -> Self {
        Self { writes: self.writes | u64::from(sets) << FLAGS, ..self }
    }

    fn timed_as(self, class: Class) -> Self {
        Self { class, ..self }
    }

    /// Whether this is a branch that may or may not be taken.
    pub fn is_conditional_branch(&self) -> bool {
        self.class == Class::Branch && self.late != 0
    }

    /// A branch decides late, so it can issue beside its comparison.
    fn branch(decided_by: Registers) -> Self {
        Self { class: Class::Branch, late: decided_by, ..Self::default() }
    }
}

impl Transfer {
    fn new(load: bool, bytes: u32, register: Register, address: [Operand; 2]) -> Self {
        let registers = 1 << register;
        Self { load, bytes, signed: false, registers, second: None, address, update: None }
    }

    /// With an offset that applies `before` the access or after it, and may be written `back`.
    fn indexed(self, base: Register, offset: u32, [before, up, back]: [bool; 3]) -> Self {
        let offset = if up { offset } else { offset.wrapping_neg() };
        let address = [self.address[0], Operand::Constant(if before { offset } else { 0 })];
        Self { address, update: back.then_some((base, offset)), ..self }
    }
}

/// A base register, or the address of the literals for the PC.
fn base_of(register: Register, literals: u32) -> [Operand; 2] {
    [if register == PC { Operand::Constant(literals) } else { Operand::of(register) }, ZERO]
}
