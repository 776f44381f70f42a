//! The keys of a front end's file. Each is taken once, so that what is left is unknown.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use toml::de::{DeTable, DeValue};

#[derive(Clone, Debug)]
enum Value {
    Number(f64),
    Text(String),
    Flag(bool),
    Other,
}

/// Any number that float32 holds.
pub const ANY: RangeInclusive<f64> = -1e38..=1e38;

pub struct Keys {
    values: BTreeMap<String, Value>,
    /// Those that would have been taken.
    asked: Vec<&'static str>,
}

impl Keys {
    pub fn parse(text: &str) -> Result<Self, String> {
        let table =
            DeTable::parse(text).map_err(|error| error.to_string().trim_end().to_owned())?;
        let value = |value: &DeValue<'_>| match value {
            DeValue::Integer(it) => {
                i64::from_str_radix(it.as_str(), it.radix()).ok().map(|it| Value::Number(it as f64))
            }
            DeValue::Float(it) => it.as_str().parse().ok().map(Value::Number),
            DeValue::String(text) => Some(Value::Text(text.to_lowercase())),
            DeValue::Boolean(flag) => Some(Value::Flag(*flag)),
            _ => None,
        };
        let values = table.get_ref().iter().map(|(key, it)| {
            (key.get_ref().to_string(), value(it.get_ref()).unwrap_or(Value::Other))
        });
        Ok(Self { values: values.collect(), asked: Vec::new() })
    }

    /// Adds the keys of `text` that are not there yet.
    pub fn add_defaults(&mut self, text: &str) -> Result<(), String> {
        for (key, value) in Self::parse(text)?.values {
            self.values.entry(key).or_insert(value);
        }
        Ok(())
    }

    /// What `take` gives, if the key is there.
    pub fn optional<T>(
        &mut self,
        key: &'static str,
        take: impl FnOnce(&mut Self, &'static str) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        self.asked.push(key);
        self.values.contains_key(key).then(|| take(self, key)).transpose()
    }

    fn take<T>(
        &mut self,
        key: &'static str,
        wanted: impl Display,
        convert: impl FnOnce(Value) -> Option<T>,
    ) -> Result<T, String> {
        self.asked.push(key);
        let value = self
            .values
            .remove(key)
            .ok_or_else(|| format!("`{key}` is missing. Add it, as {wanted}"))?;
        convert(value).ok_or_else(|| format!("`{key}` must be {wanted}"))
    }

    pub fn real(&mut self, key: &'static str, range: RangeInclusive<f64>) -> Result<f64, String> {
        let bounds = if range == ANY {
            String::new()
        } else {
            format!(" from {:?} to {:?}", range.start(), range.end())
        };
        self.take(key, format!("a number{bounds}"), |value| match value {
            Value::Number(number) => Some(number).filter(|it| range.contains(it)),
            _ => None,
        })
    }

    pub fn real_or(&mut self, key: &'static str, default: f64) -> Result<f64, String> {
        Ok(self.optional(key, |keys, key| keys.real(key, ANY))?.unwrap_or(default))
    }

    pub fn whole(
        &mut self,
        key: &'static str,
        range: RangeInclusive<usize>,
    ) -> Result<usize, String> {
        let wanted = format!("a whole number from {} to {}", range.start(), range.end());
        self.take(key, wanted, |value| match value {
            Value::Number(number) => {
                Some(number as usize).filter(|it| *it as f64 == number && range.contains(it))
            }
            _ => None,
        })
    }

    pub fn choice(
        &mut self,
        key: &'static str,
        choices: &[&'static str],
    ) -> Result<&'static str, String> {
        self.take(key, format!("one of {choices:?}"), |value| match value {
            Value::Text(text) => choices.iter().copied().find(|choice| *choice == text),
            _ => None,
        })
    }

    /// It is false unless it is given.
    pub fn flag(&mut self, key: &'static str) -> Result<bool, String> {
        let convert = |value| if let Value::Flag(flag) = value { Some(flag) } else { None };
        Ok(self
            .optional(key, |keys, key| keys.take(key, "true or false", convert))?
            .unwrap_or(false))
    }

    /// Refuses any key that was not taken.
    pub fn finish(mut self) -> Result<(), String> {
        if self.values.is_empty() {
            return Ok(());
        }
        self.asked.sort_unstable();
        self.asked.dedup();
        let left = Vec::from_iter(self.values.keys().map(|key| format!("{key:?}")));
        Err(format!(
            "this front end does not use {}. It takes: {}",
            left.join(", "),
            self.asked.join(", ")
        ))
    }
}
