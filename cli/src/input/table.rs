//! CSV and its relatives: one sample a row.

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;

use super::array::Number;
use super::cells::{
    Row, decode, delimiter, is_comment, looks_numeric, number, rows, uses_decimal_commas,
};
use super::columns::{self, Columns};
use crate::text::count;

/// What the user has said about a table.
#[derive(Clone, Copy, Default)]
pub struct Hints<'a> {
    /// Whether the first row is a header.
    pub header: Option<bool>,
    pub columns: Option<&'a Columns>,
    /// The column that holds each sample's label, and so no value.
    pub label: LabelColumn<'a>,
    /// The `NAME=` for the options that messages advise.
    pub scope: &'a str,
}

#[derive(Clone, Copy, Default)]
pub enum LabelColumn<'a> {
    #[default]
    None,
    /// One with any of the [usual names](LABEL_NAMES), if there is one.
    Usual,
    Named(&'a str),
}

const LABEL_NAMES: [&str; 3] = ["label", "class", "target"];

/// The values of every row, in order, for a tensor of `shape`.
pub fn parse(
    file: &[u8],
    shape: &[usize],
    hints: Hints<'_>,
    (notes, labels): (&mut Vec<String>, &mut Vec<String>),
) -> Result<Vec<Number>> {
    let text = decode(file);
    let delimiter = delimiter(&text);
    let (mut comments, mut headings): (Vec<_>, Vec<_>) =
        rows(&text, delimiter)?.into_iter().partition(|row| is_comment(&row.cells[0]));
    let mut rows = headings.split_off(count_headings(&headings, hints)?);
    let order = if hints.columns.is_none() { "; columns go by position" } else { "" };
    notes.extend(headings.iter().map(|Row { line, cells }| {
        format!("skipped line {line} as a heading ({:?}){order}", &cells[0])
    }));
    let first = rows.first().context("it has no rows of numbers")?;
    let (first_line, is_column) = (first.line, first.cells.len() == 1);
    // `numpy.savetxt` writes its header as a comment.
    let mut header =
        headings.last_mut().or(comments.iter_mut().rfind(|comment| comment.line < first_line));
    *labels = take_labels(&mut rows, header.as_deref_mut(), hints.label)?;
    arrange(&mut rows, header.as_deref(), hints)?;

    let mut columns = shape.iter().product();
    if labels.is_empty() && is_one_sample(&rows, shape) {
        columns = rows[0].cells.len();
        notes.push(format!("read its {} rows as one sample", rows.len()));
    } else if is_column {
        check_for_gaps(&text, delimiter, headings.last(), &rows)?;
    }
    numbers(&rows, columns, delimiter, hints)
}

/// The cells of each row of a table that has only labels or targets.
pub fn cells(file: &[u8]) -> Result<Vec<Vec<String>>> {
    let (text, owned) = (decode(file), |row: Row| row.cells.iter().map(str::to_owned).collect());
    Ok(rows(&text, delimiter(&text))?
        .into_iter()
        .filter(|row| !is_comment(&row.cells[0]))
        .map(owned)
        .collect())
}

/// Takes the label column out of the header and the rows, and returns its cells.
fn take_labels(
    rows: &mut [Row],
    header: Option<&mut Row>,
    label: LabelColumn<'_>,
) -> Result<Vec<String>> {
    let names = Vec::from_iter(header.iter().flat_map(|header| header_names(&header.cells)));
    let find = |name: &str| columns::select(&[name.to_owned()], &names).map(|found| found[0]);
    let column = match label {
        LabelColumn::None => None,
        LabelColumn::Usual => LABEL_NAMES.into_iter().find_map(|name| find(name).ok()),
        LabelColumn::Named(name) => {
            Some(find(name).context("`--truth` names no file, so it must name a column")?)
        }
    };
    let (Some(column), mut names) = (column, Vec::from_iter(names.into_iter().map(str::to_owned)))
    else {
        return Ok(Vec::new());
    };
    names.remove(column);
    ensure!(!names.is_empty(), "it has no column beside its labels");
    header.into_iter().for_each(|header| header.cells = names.clone().into());
    let take = |Row { line, cells }: &mut Row| {
        let label = cells
            .get(column)
            .filter(|cell| !cell.is_empty())
            .with_context(|| format!("line {line} has no label"))?
            .to_owned();
        *cells = cells
            .iter()
            .enumerate()
            .filter(|(at, _)| *at != column)
            .map(|(_, cell)| cell)
            .collect();
        Ok(label)
    };
    rows.iter_mut().map(take).collect()
}

/// Leaves in each row the cells that the tensor takes, in its order.
fn arrange(rows: &mut [Row], header: Option<&Row>, hints: Hints<'_>) -> Result<()> {
    let names = header.iter().flat_map(|header| header_names(&header.cells));
    let names = Vec::from_iter(names);
    match hints.columns {
        None if names.len() == rows[0].cells.len() => {
            ensure!(
                !names[0].is_empty(),
                "its header leaves the first column without a name, as pandas does an index; save \
                 it with `index=False`, or name the others as in `--columns {}x,y,z`",
                hints.scope
            );
            columns::check_order(&names, hints.scope)
        }
        None | Some(Columns::All) => Ok(()),
        Some(Columns::Named(wanted)) => {
            ensure!(header.is_some(), "it has no header in which to find the names of `--columns`");
            let positions = columns::select(wanted, &names)?;
            // Only empty cells at the end can make a row shorter than the header.
            let widest = rows.iter().max_by_key(|row| row.cells.len());
            if let Some(Row { line, cells }) = widest.filter(|row| row.cells.len() != names.len()) {
                let (names, cells) = (count(names.len(), "column"), cells.len());
                bail!("its header names {names}, but line {line} has {cells}");
            }
            for Row { cells, .. } in rows {
                *cells = positions.iter().map(|&column| cells.get(column).unwrap_or("")).collect();
            }
            Ok(())
        }
    }
}

/// A header's cells, without the mark of a comment.
fn header_names(cells: &StringRecord) -> impl Iterator<Item = &str> {
    let first = cells.iter().take(1).filter(|&cell| cell != "#");
    first.map(|cell| cell.trim_start_matches(['#', ' '])).chain(cells.iter().skip(1))
}

/// In a single column, a missing value looks like a blank line, and skipping it would move every
/// later sample up. A quoted empty cell is one even before the first row or after the last.
fn check_for_gaps(text: &str, delimiter: u8, header: Option<&Row>, rows: &[Row]) -> Result<()> {
    let header = header.map(|header| header.line);
    let values = header.unwrap_or(rows[0].line)..rows[rows.len() - 1].line;
    let is_filler = |letter: char| {
        letter.is_whitespace() || [b'"', delimiter].map(char::from).contains(&letter)
    };
    for (number, line) in (1..).zip(text.lines()).skip(header.unwrap_or(0)) {
        ensure!(
            !(line.chars().all(is_filler) && (values.contains(&number) || line.contains('"'))),
            "line {number} is blank, which in a single column could be a missing value; fill it \
             in, or remove the line"
        );
    }
    Ok(())
}

/// The values of rows that have `columns` each.
fn numbers(rows: &[Row], columns: usize, delimiter: u8, hints: Hints<'_>) -> Result<Vec<Number>> {
    let Hints { header, scope, .. } = hints;
    let decimal_comma = delimiter != b',' && uses_decimal_commas(rows)?;
    let read =
        |cell: &str| if decimal_comma { number(&cell.replace(',', ".")) } else { number(cell) };
    let mut numbers = Vec::new();
    for Row { line, cells } in rows {
        let miscounted = || {
            format!("expected {} on line {line}, found {}", count(columns, "value"), cells.len())
        };
        ensure!(
            cells.len() != columns + 1 || delimiter == b' ',
            "{}; remove any index or label column, or name the others with `--columns`{}",
            miscounted(),
            if columns == 1 && delimiter == b',' { "; write decimals with a point" } else { "" }
        );
        for (column, cell) in (1..).zip(cells) {
            numbers.push(read(cell).with_context(|| {
                let place = match hints.columns {
                    Some(Columns::Named(_)) => {
                        format!("line {line}, value {column} of `--columns`")
                    }
                    _ => format!("line {line}, column {column}"),
                };
                let all_names = cells.len() > 1 && cells.iter().all(|cell| read(cell).is_none());
                let advice = match all_names && *line == rows[0].line && header.is_none() {
                    true => format!("; if that line is a header, add `--csv-header {scope}true`"),
                    false => String::new(),
                };
                format!("expected a number on {place}, found {cell:?}{advice}")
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
fn count_headings(rows: &[Row], Hints { header, scope, .. }: Hints<'_>) -> Result<usize> {
    if header == Some(false) {
        return Ok(0);
    }
    let text = rows.iter().take_while(|row| !row.cells.iter().any(looks_numeric)).count();
    let Some(Row { line, cells }) = rows.get(text) else { return Ok(text) };
    if rows[..text].last().is_some_and(|above| above.cells.len() == cells.len()) {
        return Ok(text);
    }
    // Any text so far is a title, so this row may be a header whose names have digits.
    let is_name = |cell: &str| cell.contains(char::is_alphabetic) && number(cell).is_none();
    match header {
        Some(_) if text == 0 || numbers_columns(cells) || cells.iter().any(is_name) => Ok(text + 1),
        None if numbers_columns(cells) => bail!(
            "line {line} counts {}, {}, ..., so it could be a header or a sample; \
             say which with `--csv-header {scope}true` or `--csv-header {scope}false`",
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

/// Whether the row is 0, 1, 2, ... or 1, 2, 3, ..., as pandas and spreadsheets name columns. A longer
/// row may have those numbers in any order.
fn numbers_columns(cells: &StringRecord) -> bool {
    let mut cells = Vec::from_iter(cells);
    if cells.len() > 3 {
        cells.sort_by_key(|cell| (cell.len(), *cell));
    }
    let counts_from = |first: usize| (first..).zip(&cells).all(|(n, cell)| *cell == n.to_string());
    cells.len() > 1 && (counts_from(0) || counts_from(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: impl AsRef<[u8]>, header: Option<bool>) -> Result<Vec<f64>, String> {
        let numbers = parse(
            file.as_ref(),
            &[1, 2],
            Hints { header, ..Hints::default() },
            (&mut Vec::new(), &mut Vec::new()),
        );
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
            "0.5\t\u{2212}2\n3\t40\n",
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
            ("y,x\n7,8\n", "\"y\" before \"x\""),
            ("# y x\n7 8\n", "\"y\" before \"x\""),
            ("# p2,p1\n7,8\n", "\"p2\" before \"p1\""),
        ];
        for (file, cause) in refusals {
            let message = read(file, None).unwrap_err();
            assert!(message.contains(cause), "{file:?}: {message}");
        }
    }

    #[test]
    fn one_sample_may_be_a_column_or_a_matrix_but_not_its_transpose() {
        let read = |file: &str| {
            parse(
                file.as_bytes(),
                &[1, 3, 2, 1],
                Hints::default(),
                (&mut Vec::new(), &mut Vec::new()),
            )
            .ok()
        };
        let expected = Some(Vec::from_iter((4..10).map(Number::Integer)));
        assert_eq!(read("4\n5\n6\n7\n8\n9\n"), expected);
        assert_eq!(read("x,y\n4,5\n6,7\n8,9\n"), expected);
        assert_eq!(read("4,6,8\n5,7,9\n"), None);
        assert_eq!(read("4,5\n6\n7,8,9\n"), None);
    }

    #[test]
    fn a_gap_in_a_single_column_is_refused() {
        let read = |file: &str| {
            parse(file.as_bytes(), &[1], Hints::default(), (&mut Vec::new(), &mut Vec::new()))
        };
        for file in
            ["5\n\n7\n", "5\n\"\"\n7\n", "x\n\n5\n7\n", "5\n\"\"\n", "5;\n;\n7;\n", "5\r\n \r\n7"]
        {
            assert!(read(file).unwrap_err().to_string().contains("line 2 is blank"), "{file:?}");
        }
        for file in ["\n5\n7\n\n\n", "Readings\n\"\"\nx\n5\n# later\n7\n", "5\r\r\n7\r\r\n"] {
            assert_eq!(read(file).unwrap(), [5, 7].map(Number::Integer), "{file:?}");
        }
    }

    #[test]
    fn named_columns_are_taken_in_the_order_given() {
        let read = |file: &str, columns: &str| {
            let hints =
                Hints { columns: Some(&Columns::parse(columns).unwrap()), ..Hints::default() };
            parse(file.as_bytes(), &[1, 2], hints, (&mut Vec::new(), &mut Vec::new()))
                .map_err(|error| error.to_string())
        };
        let files = [
            "Y;X\n8;7\n",
            ",y,label,x\n0,8,cat,7\n",
            "Walk\ntime,x,y\n10:00,7,8\n",
            "# y x\n8 7\n",
        ];
        for file in files {
            assert_eq!(read(file, "x,y"), Ok([7, 8].map(Number::Integer).into()), "{file:?}");
        }
        assert_eq!(read("y,x\n7,8\n", "all"), Ok([7, 8].map(Number::Integer).into()));
        assert!(read("7,8\n", "x,y").unwrap_err().contains("no header"));
        assert!(read("x,y\n0,7,8\n", "x,y").unwrap_err().contains("line 2 has 3"));
        assert!(read("x,y\n7,8\n9,\n", "x,y").unwrap_err().contains("line 3, value 2"));
    }

    #[test]
    fn the_option_settles_a_numbered_header() {
        for heading in ["0,1", "Readings\n0,1", "Readings\n1x,2x", "Readings", "x,y", "40,50"] {
            assert_eq!(read(format!("{heading}\n7,8\n"), Some(true)), Ok(vec![7.0, 8.0]));
        }
        assert_eq!(read("0,1\n7,8\n", Some(false)), Ok(vec![0.0, 1.0, 7.0, 8.0]));
    }
}
