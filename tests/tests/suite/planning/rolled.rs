//! A loop's passes are stored once, and make the same calls.

use dunnock_compiler::tooling::{Isa, Plan};
use dunnock_kernels::schedule::Cursor;
use dunnock_tests::case::Case;
use dunnock_tests::run;

/// Each call's layer, kernel, band and operands, with every guard open.
fn calls(plan: &Plan) -> Vec<String> {
    plan.with_schedule(|schedule| {
        let (mut cursor, mut calls) = (Cursor::new(schedule), Vec::new());
        while let Some(call) = cursor.peek(&[]) {
            let operands = call.step.inputs.iter().chain(call.step.outputs);
            let spans = Vec::from_iter(operands.map(|operand| call.span(operand)));
            calls.push(format!("{} {:?} {:?} {spans:?}", call.layer, call.band, call.step.result));
            cursor.pass(&call);
        }
        calls
    })
}

#[test]
fn a_rolled_plan_makes_the_same_calls() {
    let mut rolled_loops = 0;
    for case in Case::below(&Case::root().join("control")) {
        let plan = run::compile(&case.model, Isa::Dsp).plan;
        let rolled = plan.rolled();
        assert_eq!(calls(&rolled), calls(&plan), "{}", case.name);
        rolled_loops += usize::from(rolled.steps().count() < plan.steps().count());
    }
    assert!(rolled_loops >= 6, "only {rolled_loops} loops were rolled");
}
