use dunnock_compiler::{Build, Error};

fn main() -> Result<(), Error> {
    println!("cargo::rerun-if-changed=memory.x");
    Build::new("models/{{model}}.{{extension}}")
{{options}}        .compile()
}
