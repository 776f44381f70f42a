//! The tables in docs/operators.md are the registries'. `UPDATE_DOCS=1` rewrites them.

use std::{env, fs};

use dunnock_compiler::tooling::{operator_list, operator_table};

#[test]
fn the_operator_table_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/operators.md");
    let page = fs::read_to_string(path).unwrap();
    let current = page[..page.find("| Operator | Types |").unwrap()].to_owned()
        + &operator_table()
        + "\n## ONNX operators\n\n"
        + &operator_list();
    if env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, current).unwrap();
    }
    assert!(page == current, "run this test with UPDATE_DOCS=1");
}
