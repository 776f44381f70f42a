//! Picks a table's columns by the names in its header.
//!
//! A model does not name the values of a tensor, so only the header itself can show that they are
//! out of order.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use crate::text::quoted;

/// What `--columns` asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Columns {
    /// All, in the file's order.
    All,
    Named(Vec<String>),
}

impl Columns {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let names = Vec::from_iter(text.split(',').map(|name| name.trim().to_owned()));
        match text {
            "all" => Ok(Self::All),
            _ if names.contains(&String::new()) => {
                Err("write names as in x,y,z or p0..p63, or `all`")
            }
            _ => Ok(Self::Named(names)),
        }
    }
}

/// The position in `header` of each of `names`. A name like `p0..p63` counts through them.
pub fn select(names: &[String], header: &[&str]) -> Result<Vec<usize>> {
    let position = |name: &str| {
        let matching = |is_meant: &dyn Fn(&str) -> bool| {
            Vec::from_iter((0..header.len()).filter(|&column| is_meant(header[column])))
        };
        let mut found = matching(&|cell| cell == name);
        if found.is_empty() {
            found = matching(&|cell| cell.to_lowercase() == name.to_lowercase());
        }
        ensure!(found.len() < 2, "its header has {} twice; rename one", quoted(name));
        found.pop().with_context(|| {
            format!("its header has no column {}: {}", quoted(name), listed(header))
        })
    };
    let mut positions = Vec::new();
    for name in names {
        let ends =
            name.split_once("..").and_then(|(first, last)| numbered(first).zip(numbered(last)));
        match ends.filter(|((family, _), (other, _))| family == other && !header.contains(&&**name))
        {
            Some(((family, first), (_, last))) => {
                let column = |number| {
                    let wanted = Some((family.clone(), number));
                    header.iter().position(|cell| numbered(cell) == wanted).with_context(|| {
                        format!("its header lacks number {number} of {name}: {}", listed(header))
                    })
                };
                for step in 0..=first.abs_diff(last) {
                    positions.push(column(if first < last { first + step } else { first - step })?);
                }
            }
            None => positions.push(position(name)?),
        }
    }
    Ok(positions)
}

/// Stops if names that count, or that end or start in x, y and z, are out of that order. `scope` is
/// the `NAME=` for the option.
pub fn check_order(header: &[&str], scope: &str) -> Result<()> {
    for rank in [numbered, lettered] {
        let mut latest = HashMap::new();
        for &name in header {
            let Some((family, place)) = rank(name) else { continue };
            if let Some((_, before)) =
                latest.insert(family, (place, name)).filter(|last| last.0 > place)
            {
                bail!(
                    "its header has {} before {}, and the model does not say which it takes first; \
                     name the columns in the order of training, as in `--columns {scope}x,y,z` or \
                     `--columns {scope}p0..p63`, or keep the file's order with `--columns {scope}all`",
                    quoted(before),
                    quoted(name)
                );
            }
        }
    }
    Ok(())
}

/// A name's place among those that differ from it in just one number or letter, and what they share.
type Rank = Option<([String; 2], u64)>;

/// By the last number in the name.
fn numbered(name: &str) -> Rank {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let (head, after) = name.split_at(name.rfind(is_digit)? + 1);
    let (before, digits) = head.split_at(head.trim_end_matches(is_digit).len());
    Some(([before, after].map(str::to_lowercase), digits.parse().ok()?))
}

/// By an axis at either end of the name, before any unit, or by a name that is one of a to f.
fn lettered(name: &str) -> Rank {
    let name = name.split(['(', '[']).next()?.trim().to_lowercase();
    let letters = name.trim_end_matches(|letter: char| !letter.is_alphabetic());
    let at = match name.as_bytes() {
        [letter @ b'a'..=b'f'] => return Some((["".into(), "letter".into()], u64::from(*letter))),
        // `x_velocity` ends in an axis too.
        [b'x'..=b'z', b'_' | b'-' | b' ' | b'.', ..] => 0,
        _ if letters.ends_with(['x', 'y', 'z']) => letters.len() - 1,
        [b'x'..=b'z', ..] => 0,
        _ => return None,
    };
    Some(([name[..at].into(), name[at + 1..].into()], name.as_bytes()[at].into()))
}

fn listed(header: &[&str]) -> String {
    let shown = Vec::from_iter(header.iter().take(12).map(|name| quoted(name))).join(", ");
    format!("it has {shown}{}", if header.len() > 12 { " and more" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(line: &str) -> Vec<&str> {
        line.split(',').collect()
    }

    #[test]
    fn a_header_that_is_out_of_its_own_order_is_refused() {
        let shuffled = [
            "y,x,z",
            "Z,Y,X",
            "ax,az,ay",
            "accY (g),accX (g)",
            "y_velocity,x_velocity",
            "p1,p10,p2",
            "x0,y0,y1,x1",
            "2,1,0",
            "b,a,c",
        ];
        for header in shuffled {
            assert!(check_order(&cells(header), "").is_err(), "{header}");
        }
    }

    #[test]
    fn other_headers_pass() {
        for header in [
            "x,y,z",
            "gx,gy,gz,ax,ay,az",
            "x0,y0,x1,y1",
            "r,g,b",
            "w,x,y,z",
            "max,humidity,year",
            "p9,p10",
        ] {
            assert!(check_order(&cells(header), "").is_ok(), "{header}");
        }
    }

    #[test]
    fn columns_are_picked_by_name_or_by_counting() {
        let pick = |names: &str| {
            let Ok(Columns::Named(names)) = Columns::parse(names) else { panic!("{names}") };
            select(&names, &cells("time,p10,P8,p9,Label")).map_err(|error| error.to_string())
        };
        assert_eq!(pick("label, time"), Ok(vec![4, 0]));
        assert_eq!(pick("p8..p10"), Ok(vec![2, 3, 1]));
        assert_eq!(pick("p10..p9,time"), Ok(vec![1, 3, 0]));
        assert!(pick("p8..p99999999999").unwrap_err().contains("lacks number 11"));
        assert!(pick("date").unwrap_err().contains("no column \"date\""));
    }
}
