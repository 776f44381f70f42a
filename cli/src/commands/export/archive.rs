//! Makes a static library of one object.

use anyhow::Result;
use object::build::elf::Builder;
use object::elf;

/// The library of `object`, in which only `symbols` are visible. Its own copies of `memcpy` and the
/// like then neither clash with another model's nor replace the C library's.
pub fn write(object: &[u8], symbols: &[String]) -> Result<Vec<u8>> {
    let mut builder = Builder::read(object)?;
    for symbol in &mut builder.symbols {
        let exported = symbols.iter().any(|name| name.as_bytes() == &*symbol.name);
        if !exported && symbol.section.is_some() {
            symbol.set_st_info(elf::STB_LOCAL, symbol.st_type());
        }
    }
    let mut object = Vec::new();
    builder.write(&mut object)?;

    // The index is a count, the offset of each symbol's member, and the symbols' names.
    const MAGIC: &[u8] = b"!<arch>\n";
    let index = |offset: usize| {
        let words = [symbols.len()].into_iter().chain(symbols.iter().map(|_| offset));
        let names = symbols.iter().flat_map(|name| name.bytes().chain([0]));
        member(
            "/",
            &Vec::from_iter(words.flat_map(|word| (word as u32).to_be_bytes()).chain(names)),
        )
    };
    Ok([MAGIC, &index(MAGIC.len() + index(0).len()), &member("model.o/", &object)].concat())
}

fn member(name: &str, contents: &[u8]) -> Vec<u8> {
    let (time, owner, group, mode, size) = (0, 0, 0, 644, contents.len());
    let header = format!("{name:<16}{time:<12}{owner:<6}{group:<6}{mode:<8}{size:<10}`\n");
    [header.as_bytes(), contents, &b"\n"[..size % 2]].concat()
}
