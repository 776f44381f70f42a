//! Loops that each break one rule, to show that the guards catch it.

use core::arch::naked_asm;

use dunnock_loop_tests::Suite;

/// Checks the loop of `choice`, from 1 to 4, which must fail.
pub fn case(suite: &mut Suite<'_>, choice: u32) {
    let code = match choice {
        1 => assembly::<1>,
        2 => assembly::<2>,
        3 => assembly::<3>,
        _ => assembly::<4>,
    };
    suite.check("faulty", &choice, &|trial| {
        let input = trial.any_length().input::<u8>(5);
        if !trial.wants_twin() {
            // SAFETY: it is not safe, and the firmware ends at the fault.
            unsafe { code(input.as_ptr(), input.len()) };
        }
        Ok(())
    });
}

#[unsafe(naked)]
unsafe extern "C" fn assembly<const CHOICE: u32>(input: *const u8, length: usize) {
    naked_asm!(
        ".if {choice} == 1",
        "    ldrb r0, [r0, r1]",
        ".elseif {choice} == 2",
        "    subs r0, #1",
        "    ldrb r0, [r0]",
        ".elseif {choice} == 3",
        "    mov r11, r0",
        ".elseif {has_fpu}",
        "    .fpu fpv4-sp-d16",
        "    vmov d15, r0, r1",
        ".endif",
        "bx lr",
        choice = const CHOICE,
        has_fpu = const cfg!(target_abi = "eabihf") as u8,
    )
}
