//! CSV and its relatives: one sample a row.

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;

use super::array::Number;
use crate::text::count;

struct Row {
    line: usize,
    cells: StringRecord,
}

/// The values of every row, in order, for a tensor of `shape`. `header` overrides the guess about
/// the first row.
pub fn parse(
    file: &[u8],
    shape: &[usize],
    header: Option<bool>,
    notes: &mut Vec<String>,
) -> Result<Vec<Number>> {
    let text = encoding_rs::UTF_8.decode(file).0.replace("\r\n", "\n").replace('\r', "\n");
    let delimiter = delimiter(&text);
    let rows = rows(&text, delimiter)?;
    let (headings, rows) = rows.split_at(count_headings(&rows, header)?);
    notes.extend(headings.iter().map(|Row { line, cells }| {
        format!("skipped line {line} as a heading ({:?}); columns go by position", &cells[0])
    }));
    let first = rows.first().context("it has no rows of numbers")?;

    let mut columns = shape.iter().product();
    if is_one_sample(rows, shape) {
        columns = first.cells.len();
        notes.push(format!("read its {} rows as one sample", rows.len()));
    }
    // Other tables keep their separators in a row that lacks its values.
    let gap = rows.windows(2).find(|pair| columns == 1 && pair[0].line + 1 != pair[1].line);
    notes.extend(gap.map(|pair| {
        format!("skipped line {}, which has no value; later samples move up", pair[0].line + 1)
    }));

    let decimal_comma = delimiter != b',' && uses_decimal_commas(rows)?;
    let read =
        |cell: &str| if decimal_comma { number(&cell.replace(',', ".")) } else { number(cell) };
    let mut numbers = Vec::new();
    for Row { line, cells } in rows {
        let miscounted = || {
            format!("expected {} on line {line}, found {}", count(columns, "value"), cells.len())
        };
        let has_label = cells.len() == columns + 1 && delimiter != b' ';
        ensure!(!has_label, "{}; remove any index or label column", miscounted());
        for (column, cell) in (1..).zip(cells) {
            numbers.push(read(cell).with_context(|| {
                let all_names = cells.len() > 1 && cells.iter().all(|cell| read(cell).is_none());
                let advice = match all_names && *line == first.line && header.is_none() {
                    true => "; if that line is a header, add `--csv-header true`",
                    false => "",
                };
                format!("expected a number on line {line}, column {column}, found {cell:?}{advice}")
            })?);
        }
        ensure!(
            cells.len() == columns,
            "{} (it has {}, and a row is one sample)",
            miscounted(),
            count(rows.len(), "row")
        );
    }
    Ok(numbers)
}

/// The number of titles and headers above the samples.
fn count_headings(rows: &[Row], header: Option<bool>) -> Result<usize> {
    if header == Some(false) {
        return Ok(0);
    }
    let text = rows.iter().take_while(|row| !row.cells.iter().any(looks_numeric)).count();
    let Some(Row { line, cells }) = rows.get(text) else { return Ok(text) };
    if let Some(names) = rows[..text].last().filter(|above| above.cells.len() == cells.len()) {
        ensure!(
            !names.cells[0].is_empty(),
            "line {} leaves its first column without a name, as pandas does an index; \
             remove that column, or save with `index=False`",
            names.line
        );
        return Ok(text);
    }
    // Any text so far is a title, so this row may be a header whose names have digits.
    let is_name = |cell: &str| cell.contains(char::is_alphabetic) && number(cell).is_none();
    match header {
        Some(_) if text == 0 || numbers_columns(cells) || cells.iter().any(is_name) => Ok(text + 1),
        None if numbers_columns(cells) => bail!(
            "line {line} counts {}, {}, ..., so it could be a header or a sample; \
             say which with `--csv-header true` or `--csv-header false`",
            &cells[0],
            &cells[1],
        ),
        _ => Ok(text),
    }
}

/// Whether several rows make up the tensor: as a column, or with its last axis across.
fn is_one_sample(rows: &[Row], shape: &[usize]) -> bool {
    let width = rows[0].cells.len();
    let across = width == 1 || shape.iter().rfind(|&&length| length != 1) == Some(&width);
    across && rows.len() > 1 && rows.len() * width == shape.iter().product::<usize>()
}

/// The first of these that the lines of numbers have. A comma comes late, as it may be a decimal one.
fn delimiter(text: &str) -> u8 {
    let starts_with_number = |line: &&str| looks_numeric(line.trim_start_matches([' ', '\t', '"']));
    let line = text.lines().rfind(starts_with_number).or(text.lines().last()).unwrap_or_default();
    b";\t|,".iter().copied().find(|&byte| line.trim().contains(char::from(byte))).unwrap_or(b' ')
}

/// The rows that hold anything, without comments or empty cells at the end.
fn rows(text: &str, delimiter: u8) -> Result<Vec<Row>> {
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
        if cells.first().is_some_and(|cell| !is_comment(cell)) {
            rows.push(Row { line, cells: cells.into() });
        }
    }
    Ok(rows)
}

fn is_comment(cell: &str) -> bool {
    cell.starts_with('#') && !is_missing(cell)
}

/// How spreadsheets and statistics programs write a value that they lack.
fn is_missing(cell: &str) -> bool {
    let error = cell.starts_with('#') && cell.ends_with(['!', '?']) && !cell.contains(' ');
    error || ["na", "n/a", "#n/a", "null", "none"].contains(&cell.to_lowercase().as_str())
}

/// Whether a cell was meant as a number, even one that is mistyped.
fn looks_numeric(cell: &str) -> bool {
    let digits = cell.trim_start_matches(|sign: char| !sign.is_alphanumeric() && sign != '#');
    digits.starts_with(|digit: char| digit.is_numeric())
        || is_missing(cell)
        || number(cell).is_some()
}

/// Whether the row is 0, 1, 2, ... or 1, 2, 3, ..., as pandas and spreadsheets name columns.
fn numbers_columns(cells: &StringRecord) -> bool {
    let counts_from = |first: usize| (first..).zip(cells).all(|(n, cell)| cell == n.to_string());
    cells.len() > 1 && (counts_from(0) || counts_from(1))
}

fn uses_decimal_commas(rows: &[Row]) -> Result<bool> {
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

fn number(cell: &str) -> Option<Number> {
    let truth = || ["false", "true"].iter().position(|name| cell.eq_ignore_ascii_case(name));
    let integer = cell.parse().ok().or_else(|| Some(truth()? as i128));
    integer.map(Number::Integer).or_else(|| cell.parse().ok().map(Number::Real))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: impl AsRef<[u8]>, header: Option<bool>) -> Result<Vec<f64>, String> {
        let numbers = parse(file.as_ref(), &[1, 2], header, &mut Vec::new());
        Ok(numbers.map_err(|error| error.to_string())?.into_iter().map(Number::real).collect())
    }

    #[test]
    fn ordinary_variants_give_the_clean_values() {
        let utf16 = "\u{FEFF}0.5\t-2\r\n3\t40\r\n".encode_utf16().flat_map(u16::to_le_bytes);
        let variants = [
            "0.5,-2\n3,40",
            "\u{FEFF}0.5,-2\r\n\r\n3,40\r\n,\r\n",
            "0.5,-2\r3,40\r",
            "Readings\nx,y\n\"0.5\", -2,\n3,4e1,\n",
            "x;y\n0,5;-2\n3;40\n",
            "0.5\t-2\n3\t40\n",
            "# from savetxt\n5.0e-01  -2.0e+00\n 3 40\n",
        ];
        for file in variants.map(Vec::from).into_iter().chain([utf16.collect()]) {
            assert_eq!(
                read(&file, None),
                Ok(vec![0.5, -2.0, 3.0, 40.0]),
                "{}",
                file.escape_ascii()
            );
        }
    }

    #[test]
    fn a_doubtful_file_is_refused_with_its_cause() {
        let refusals = [
            ("5,6\n\n\n7,8,9\n", "expected 2 values on line 4, found 3"),
            ("5,x\n7,8\n", "line 1, column 2, found \"x\""),
            ("NA,NA\n7,8\n", "line 1, column 1"),
            ("#N/A,3\n7,8\n", "line 1, column 1"),
            ("5,6\n,8\n", "line 2, column 1"),
            ("0,1\n7,8\n", "--csv-header"),
            ("1,234;5\n", "decimals or thousands"),
            ("1,5;2.5\n", "one decimal mark"),
            ("Readings\n0,1\n7,8\n", "line 2 counts 0, 1"),
            ("1x,2x\n7,8\n", "add `--csv-header true`"),
            (",x\n0,7\n", "index=False"),
            ("5,6\n```\n", "line 2, column 1, found \"```\""),
            ("5\n6\n7\n8\n", "expected 2 values on line 1, found 1"),
            ("x,y\n", "no rows"),
        ];
        for (file, cause) in refusals {
            let message = read(file, None).unwrap_err();
            assert!(message.contains(cause), "{file:?}: {message}");
        }
    }

    #[test]
    fn one_sample_may_be_a_column_or_a_matrix_but_not_its_transpose() {
        let read = |file: &str| parse(file.as_bytes(), &[1, 3, 2, 1], None, &mut Vec::new()).ok();
        let expected = Some(Vec::from_iter((4..10).map(Number::Integer)));
        assert_eq!(read("4\n5\n6\n7\n8\n9\n"), expected);
        assert_eq!(read("x,y\n4,5\n6,7\n8,9\n"), expected);
        assert_eq!(read("4,6,8\n5,7,9\n"), None);
        assert_eq!(read("4,5\n6\n7,8,9\n"), None);
    }

    #[test]
    fn a_gap_in_a_single_column_is_pointed_out() {
        let mut notes = Vec::new();
        assert_eq!(parse(b"5\n\"\"\n7\n", &[1], None, &mut notes).unwrap().len(), 2);
        assert!(notes[0].contains("skipped line 2"), "{notes:?}");
    }

    #[test]
    fn the_option_settles_a_numbered_header() {
        for heading in ["0,1", "Readings\n0,1", "Readings\n1x,2x", "Readings", "x,y", "40,50"] {
            assert_eq!(read(format!("{heading}\n7,8\n"), Some(true)), Ok(vec![7.0, 8.0]));
        }
        assert_eq!(read("0,1\n7,8\n", Some(false)), Ok(vec![0.0, 1.0, 7.0, 8.0]));
    }
}
