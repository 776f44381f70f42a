//! The functions of a library: each one's declaration in C, beside its definition in Rust.

use dunnock_compiler::tooling::{self, Port, Program, Rows};
use dunnock_core::DType;

/// The size of `Progress` in `firmware/progress.rs`, in pointers.
pub const PROGRESS_WORDS: usize = 20;

/// In both languages, `$` stands for the model's name and `@` for that in capitals.
pub struct Function {
    /// What follows the name in its symbol.
    pub word: String,
    pub comment: String,
    /// The type that it returns in C, and its parameters there.
    pub declaration: [String; 2],
    /// From the parameters on. The bodies are in `firmware/`.
    pub definition: String,
}

impl Function {
    pub fn new(word: &str, comment: &str, declaration: [&str; 2], definition: &str) -> Self {
        let (declaration, definition) = (declaration.map(str::to_owned), definition.to_owned());
        Self { word: word.to_owned(), comment: comment.to_owned(), declaration, definition }
    }

    /// One that returns 0 or a fault, as its `body` gives a `Result`.
    fn fallible(word: &str, comment: &str, [in_c, in_rust]: [&str; 2], body: &str) -> Self {
        let definition = format!("({in_rust}) -> i32 {{ status(|| unsafe {{ {body} }}) }}");
        Self::new(word, comment, ["int ", in_c], &definition)
    }
}

/// An input or output, with the word that names it in C.
pub struct End<'a> {
    pub word: String,
    pub port: &'a Port,
    pub is_input: bool,
    /// Whether it has a place in the arena, and is no argument.
    pub is_placed: bool,
}

/// Several inputs or outputs go by their fields in Rust. Their positions would mislead, since
/// converters reorder them.
pub fn ends(program: &Program) -> Vec<End<'_>> {
    let sides = [
        ("input", &program.inputs, tooling::input_fields(program)),
        ("output", &program.outputs, tooling::output_fields(program)),
    ];
    let ends = sides.into_iter().flat_map(|(role, ports, fields)| {
        ports.iter().zip(fields).map(move |(port, field)| {
            let word = if ports.len() == 1 { role.into() } else { format!("{role}_{field}") };
            End {
                word,
                port,
                is_input: role == "input",
                is_placed: port.span.len() == port.bytes(),
            }
        })
    });
    ends.filter(|end| !end.is_input || program.stream.is_none()).collect()
}

pub fn element(dtype: DType) -> String {
    match dtype {
        DType::Bool => "bool".into(),
        DType::Float32 => "float".into(),
        DType::Float16 | DType::Bfloat16 => "uint16_t".into(),
        integer => format!("{integer}_t"),
    }
}

/// Whether the state ends with a word that `init` sets. Without `init` a static state is all zeros,
/// which for most models is right.
pub fn state_is_marked(program: &Program) -> bool {
    program.stream.is_some() || program.plan.state.iter().any(|&byte| byte != 0)
}

/// The size of `State` in `firmware/library.rs`, without the padding at its end. That of a stream is a bound.
pub fn state_bytes(program: &Program) -> usize {
    match program.state_bytes() {
        bytes if state_is_marked(program) => bytes.next_multiple_of(8) + size_of::<u32>(),
        bytes => bytes,
    }
}

/// What the frames of `firmware/` add to the model's own stack.
pub fn stack_bytes(program: &Program) -> usize {
    const STEP: usize = 96;
    const CUSTOM_OPERANDS: usize = 512;
    let calls_c = program.layers.iter().flat_map(|it| &it.kernels).any(|it| it == "custom::Custom");
    STEP + if calls_c { CUSTOM_OPERANDS } else { 0 }
}

/// Whether the caller writes the arena's first byte before every run.
pub fn starts_with_input(program: &Program) -> bool {
    program.inputs.iter().any(|port| port.span.contains(&0))
}

pub fn functions(program: &Program) -> Vec<Function> {
    let pointers = ends(program).into_iter().filter(|end| end.is_placed).map(|end| {
        let constant = if end.is_input { "" } else { "const " };
        Function::new(
            &end.word,
            "",
            [
                &format!("{constant}{} *", element(end.port.dtype)),
                &format!("{constant}$_arena *arena"),
            ],
            &format!(
                "(arena: *mut u8) -> *mut u8 {{ arena.wrapping_add({}) }}",
                end.port.span.start
            ),
        )
    });
    let first = match program.state_bytes() {
        0 => Function::new(
            "reset",
            "Does nothing, as this model keeps nothing between runs.",
            ["void ", "void"],
            "() {}",
        ),
        // The state may hold any bytes, so it is written and never read. A constant needs no stack.
        _ => Function::new(
            "init",
            "Sets a state up. Call it before the first run, and after a fault.",
            ["void ", "$_state *state"],
            "(state: *mut Own) { if !state.is_null() && state.is_aligned() {
                unsafe { state.write(const { State { kept: Kept::new(), marks: [INITIALISED; _] } }) }
            } }",
        ),
    };
    let runs = if program.stream.is_some() { vec![push(program)] } else { runs(program) };
    pointers.chain([first]).chain(runs).collect()
}

/// The `run` of a stream or a listener.
fn push(program: &Program) -> Function {
    let (comment, [in_c, in_rust], push) = match (&program.audio, &program.stream) {
        (None, Some(stream)) => (
            format!(
                "Takes the next frame, which is the only input. Sets *ready to whether the arena has the\n\
                 outputs of a window: it does after {} frames, and then after every {}.",
                stream.window, stream.hop
            ),
            [format!("const {} frame[@_FRAME_LENGTH]", element(program.inputs[0].dtype)), "frame: *mut u8".into()],
            "kept.advance(arena, borrow(frame.cast())?)",
        ),
        _ => (
            "Takes mono samples, which are the only input, until the arena has the outputs of a window or\n\
             none is left. Moves *samples and *count past those, and sets *ready to whether there are outputs."
                .into(),
            ["const int16_t **samples, size_t *count", "samples: *mut *const i16, count: *mut usize"].map(String::from),
            "taking(samples, count, |samples| kept.advance(arena, samples))",
        ),
    };
    Function::fallible(
        "run",
        &comment,
        [
            &format!("$_state *state, $_arena *arena, {in_c}, bool *ready"),
            &format!("state: *mut Own, arena: *mut u8, {in_rust}, ready: *mut bool"),
        ],
        &format!("advance::<model::Model, _, _>(state, arena, ready, |kept, arena| {push})"),
    )
}

/// The ways to run whole inputs.
fn runs(program: &Program) -> Vec<Function> {
    let (in_c, in_rust, memory) = match program.state_bytes() {
        0 => ("$_arena *arena", "arena: *mut u8", "memory(stateless::<Own>(), arena)"),
        _ => (
            "$_state *state, $_arena *arena",
            "state: *mut Own, arena: *mut u8",
            "memory(state, arena)",
        ),
    };
    let stepping = |word, comment, [more_c, more_rust]: [&str; 2], body: &str| {
        let in_c = format!("$_progress *progress, {in_c}, {more_c}");
        let in_rust = format!("progress: *mut progress::Progress, {in_rust}, {more_rust}");
        Function::fallible(word, comment, [&in_c, &in_rust], body)
    };
    let (is_claimed, schedule) = (starts_with_input(program), "<Kept as Model>::schedule()");
    let run = match program.rows {
        None => Function::fallible(
            "run",
            "Runs the model.",
            [in_c, in_rust],
            &format!("run::<Kept>({memory}?, {is_claimed})"),
        ),
        Some(Rows { input, bytes, .. }) => Function::fallible(
            "run",
            "Runs the model on a whole picture outside the arena, which it reads a row at a time.",
            [
                &format!("{in_c}, const {} *picture", element(program.inputs[input].dtype)),
                &format!("{in_rust}, picture: *const u8"),
            ],
            &format!("progress::run_by_rows::<Kept>({memory}?, {is_claimed}, picture, {bytes})"),
        ),
    };
    let start = stepping(
        "start",
        "Starts a run in steps, once the inputs in the arena are written. The observer may be NULL.",
        ["const dunnock_observer *observer", "observer: *const progress::Callbacks"],
        &format!("progress::start::<Kept>(progress, {memory}, observer)"),
    );
    let push_row = program.rows.map(|Rows { input, bytes, .. }| {
        stepping(
            "push_row",
            "Copies the next of the @_ROWS rows, and runs the layers that waited for it. Steps follow the last.",
            [&format!("const {} row[@_ROW_LENGTH]", element(program.inputs[input].dtype)), "row: *const u8"],
            &format!("progress::push_row(progress, {schedule}, {memory}?, values(row, {bytes})?)"),
        )
    });
    let step = stepping(
        "step",
        "Does about so many multiply-accumulates, or with SIZE_MAX all that is left. Sets *done to whether\n\
         the arena has the outputs.",
        ["size_t macs, bool *done", "macs: usize, done: *mut bool"],
        &format!("progress::step(progress, {schedule}, {memory}, macs, done)"),
    );
    [Some(run), Some(start), push_row, Some(step)].into_iter().flatten().collect()
}

/// Those of the library that opens slots. Its module has the constant `BUILT`.
pub fn loader_functions() -> Vec<Function> {
    let tensor = |word, comment, returned, is_input: bool| {
        Function::new(
            word,
            comment,
            [returned, "dunnock_slot *slot, size_t index, dunnock_units *units"],
            &format!(
                "(slot: *mut slots::Slot, index: usize, units: *mut dunnock::Affine) -> *mut u8 {{
                    unsafe {{ slots::tensor(slot, {is_input}, index, units) }}
                }}"
            ),
        )
    };
    vec![
        Function::new(
            "check",
            "Checks an image that is at `address`, or is a copy that is yet to go there, and runs nothing.\n\
             Returns a refusal, or 0 with the image's own number in *version, unless that is NULL.",
            ["int ", "const void *image, size_t bytes, uintptr_t address, const dunnock_firmware *firmware, uint32_t *version"],
            "(image: *const u8, bytes: usize, address: usize, firmware: *const slots::Firmware, version: *mut u32) -> i32 {
                unsafe { slots::report(slots::check(image, bytes, address, firmware, BUILT), version) }
            }",
        ),
        Function::new(
            "open",
            "Checks the image in a slot of so many bytes, and sets its state up. Returns 0 or a refusal.\n\
             An image holds code, and the checksum finds only accidents: a signature is the bootloader's to check.",
            ["int ", "dunnock_slot *slot, const void *flash, size_t bytes, const dunnock_firmware *firmware"],
            "(slot: *mut slots::Slot, flash: *const u8, bytes: usize, firmware: *const slots::Firmware) -> i32 {
                unsafe { slots::open(slot, slots::check(flash, bytes, flash.addr(), firmware, BUILT), firmware) }
            }",
        ),
        Function::new(
            "reason",
            "A refusal in words.",
            ["const char *", "int refusal"],
            "(refusal: i32) -> *const core::ffi::c_char { slots::reason(refusal) }",
        ),
        tensor(
            "input",
            "Where the firmware's input lies, or NULL. The model's own units go to *units, unless that is NULL.",
            "void *",
            true,
        ),
        tensor("output", "The same for an output.", "const void *", false),
        Function::new(
            "run",
            "Runs the model, and returns 0 or a fault.",
            ["int ", "dunnock_slot *slot"],
            "(slot: *mut slots::Slot) -> i32 { unsafe { slots::run(slot) } }",
        ),
        Function::fallible(
            "reset",
            "Puts the state back to what it was at first.",
            ["dunnock_slot *slot", "slot: *mut slots::Slot"],
            "slots::opened(slot).map(|(slot, _)| slot.reset())",
        ),
    ]
}
