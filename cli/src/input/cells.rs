//! The text of a table as rows of cells, and what a cell means.

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;

use super::array::Number;

pub struct Row {
    pub line: usize,
    pub cells: StringRecord,
}

pub fn decode(file: &[u8]) -> String {
    let text = encoding_rs::UTF_8.decode(file).0.replace('\u{2212}', "-");
    // Python's `csv` ends lines with "\r\r\n" on Windows.
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
}

/// The first of these that the lines of numbers have. A comma comes late, as it may be a decimal one.
pub fn delimiter(text: &str) -> u8 {
    let starts_with_number = |line: &&str| looks_numeric(line.trim_start_matches([' ', '\t', '"']));
    let line = text.lines().rfind(starts_with_number).or(text.lines().last()).unwrap_or_default();
    b";\t|,".iter().copied().find(|&byte| line.trim().contains(char::from(byte))).unwrap_or(b' ')
}

/// The rows that hold anything, without empty cells at the end.
pub fn rows(text: &str, delimiter: u8) -> Result<Vec<Row>> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).delimiter(delimiter).trim(csv::Trim::All);
    let mut rows = Vec::new();
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record?;
        // A record's position is that of the blank lines before it.
        let position = record.position().context("a row has no position")?;
        let blank = text[position.byte() as usize..].bytes().take_while(|&byte| byte == b'\n');
        let line = position.line() as usize + blank.count();

        let cells = record.iter().filter(|cell| delimiter != b' ' || !cell.is_empty());
        let mut cells = Vec::from_iter(cells);
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        if !cells.is_empty() {
            rows.push(Row { line, cells: cells.into() });
        }
    }
    Ok(rows)
}

pub fn is_comment(cell: &str) -> bool {
    cell.starts_with('#') && !is_missing(cell)
}

/// How spreadsheets and statistics programs write a value that they lack.
fn is_missing(cell: &str) -> bool {
    let error = cell.starts_with('#') && cell.ends_with(['!', '?']) && !cell.contains(' ');
    error || ["na", "n/a", "#n/a", "null", "none"].contains(&cell.to_lowercase().as_str())
}

/// Whether a cell was meant as a number, even one that is mistyped.
pub fn looks_numeric(cell: &str) -> bool {
    let digits = cell.trim_start_matches(|sign: char| !sign.is_alphanumeric() && sign != '#');
    digits.starts_with(|digit: char| digit.is_numeric())
        || is_missing(cell)
        || number(cell).is_some()
}

pub fn uses_decimal_commas(rows: &[Row]) -> Result<bool> {
    let with = |mark: char| {
        let cells = rows.iter().flat_map(|row| row.cells.iter().map(|cell| (row.line, cell)));
        cells.filter(move |(_, cell)| cell.contains(mark))
    };
    let Some((line, cell)) = with(',').next() else { return Ok(false) };
    if let Some((other_line, other)) = with('.').next() {
        let and = format!(" and line {other_line} has {other:?}");
        bail!(
            "line {line} has {cell:?}{}; use one decimal mark, one delimiter and no thousands separators",
            if other == cell { "" } else { &and }
        );
    }
    let could_be_thousands = |cell: &str| {
        let (whole, fraction) =
            cell.trim_start_matches(['-', '+']).split_once(',').unwrap_or_default();
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && fraction.len() == 3
    };
    ensure!(
        !with(',').all(|(_, cell)| could_be_thousands(cell)),
        "the comma in {cell:?} on line {line} could mark decimals or thousands; \
         write numbers with a decimal point and no thousands separators"
    );
    Ok(true)
}

pub fn number(cell: &str) -> Option<Number> {
    let truth = || ["false", "true"].iter().position(|name| cell.eq_ignore_ascii_case(name));
    let integer = cell.parse().ok().or_else(|| Some(truth()? as i128));
    integer.map(Number::Integer).or_else(|| cell.parse().ok().map(Number::Real))
}
