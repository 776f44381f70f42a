//! What is asked of every loop.

use core::fmt::{Arguments, Debug};

use dunnock_core::Fault;

use crate::trial::{Operand, Pass, Trial};

/// The most operands of a loop.
pub const ROOMS: usize = 6;
/// The most bytes of one.
pub const ROOM_BYTES: usize = 32 << 10;

/// Lays out a loop's operands and calls it.
type Case<'a> = &'a dyn Fn(&mut Trial<'_>) -> Result<(), Fault>;

/// Where the suite runs.
pub trait Platform {
    /// Notes that a case of the loop `name` starts, so that a failure can be traced to it.
    fn start(&mut self, name: &'static str, shape: &dyn Debug);

    /// Whether assembly has run since this was last asked, or `None` where there is none to run.
    fn assembly_ran(&mut self) -> Option<bool>;

    /// Ends the run.
    fn fail(&mut self, reason: Arguments<'_>) -> !;
}

/// Takes cases, and stops at the first that fails.
pub struct Suite<'a> {
    platform: &'a mut dyn Platform,
    rooms: [&'a mut [u8]; ROOMS],
    /// What the twin left in the operands, one after another.
    expected: &'a mut [u8],
    cases: u64,
}

impl<'a> Suite<'a> {
    /// A suite that lays operands against the ends of `rooms`, which must be aligned for any
    /// element. `spare` must hold all operands of a case.
    pub fn new(
        platform: &'a mut dyn Platform,
        rooms: [&'a mut [u8]; ROOMS],
        spare: &'a mut [u8],
    ) -> Self {
        Self { platform, rooms, expected: spare, cases: 0 }
    }

    /// The number of cases that have passed.
    pub fn passed(&self) -> u64 {
        self.cases
    }

    /// Checks a case of the loop in `<name>.s` and any `<name>_*.s`. With its operands against
    /// either end of their rooms it must give the twin's results, and with any of them one element
    /// short, a fault.
    pub fn check(&mut self, name: &'static str, shape: &dyn Debug, case: Case<'_>) {
        self.platform.start(name, shape);
        self.platform.assembly_ran();
        let operands = self.succeed(Pass::Twin, case);
        let mut rest = &mut *self.expected;
        for (_, bytes) in results(&self.rooms, &operands) {
            rest.split_off_mut(..bytes.len()).expect("no room for results").copy_from_slice(bytes);
        }
        if self.platform.assembly_ran() == Some(true) {
            self.platform.fail(format_args!("the twin ran assembly"));
        }

        for pass in [Pass::AtStart, Pass::AtEnd] {
            let operands = self.succeed(pass, case);
            self.compare(pass, &operands);
            if self.platform.assembly_ran() == Some(false) {
                self.platform.fail(format_args!("no function named `assembly` ran"));
            }
        }

        for (index, operand) in operands.iter().enumerate().filter(|(_, it)| !it.bytes.is_empty()) {
            if self.try_once(Pass::Short(index), case).0.is_ok() && !operand.has_any_length {
                self.platform.fail(format_args!("operand {index} was short, with no fault"));
            }
        }
        self.cases += 1;
    }

    fn try_once(&mut self, pass: Pass, case: Case<'_>) -> (Result<(), Fault>, [Operand; ROOMS]) {
        let mut rooms = self.rooms.each_mut().map(|room| &mut **room);
        let mut trial = Trial::new(pass, &mut rooms, self.cases);
        (case(&mut trial), trial.operands())
    }

    fn succeed(&mut self, pass: Pass, case: Case<'_>) -> [Operand; ROOMS] {
        match self.try_once(pass, case) {
            (Ok(()), operands) => operands,
            (Err(fault), _) => self.platform.fail(format_args!("{pass:?}: {fault}")),
        }
    }

    fn compare(&mut self, pass: Pass, operands: &[Operand; ROOMS]) {
        let mut expected = self.expected.iter();
        for (index, bytes) in results(&self.rooms, operands) {
            let mut pairs = bytes.iter().zip(&mut expected).enumerate();
            if let Some((at, (ours, twins))) = pairs.find(|(_, (ours, twins))| ours != twins) {
                self.platform.fail(format_args!(
                    "{pass:?}: byte {at} of operand {index} is {ours:#x}, and the twin's {twins:#x}"
                ));
            }
        }
    }
}

/// The number and the bytes of each operand but scratch.
fn results<'a>(
    rooms: &'a [&mut [u8]; ROOMS],
    operands: &'a [Operand; ROOMS],
) -> impl Iterator<Item = (usize, &'a [u8])> {
    let kept = operands.iter().enumerate().filter(|(_, operand)| !operand.is_scratch);
    kept.map(|(index, operand)| (index, &rooms[index][operand.bytes.clone()]))
}
