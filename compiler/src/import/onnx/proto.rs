//! Views of Protocol Buffers, and the numbers of ONNX's fields.
//!
//! Fields are found as they are asked for. Decoding into structs would let two bytes of a file take hundreds of
//! memory, and `prost`'s derive would put `syn` under every build script.

use prost::encoding::{WireType, decode_key, decode_varint};

use crate::base::{Problem, limits};

macro_rules! messages {
    ($($message:ident { $($field:ident = $number:literal),* })*) => {$(
        pub mod $message {
            $(pub const $field: u32 = $number;)*
        }
    )*};
}

messages! {
    model { GRAPH = 7, OPSET_IMPORT = 8 }
    opset { DOMAIN = 1, VERSION = 2 }
    graph { NODE = 1, INITIALIZER = 5, INPUT = 11, OUTPUT = 12, SPARSE_INITIALIZER = 15 }
    node { INPUT = 1, OUTPUT = 2, OP_TYPE = 4, ATTRIBUTE = 5, DOMAIN = 7 }
    attribute { NAME = 1, FLOAT = 2, INT = 3, TEXT = 4, TENSOR = 5, FLOATS = 7, INTS = 8, TEXTS = 9, TYPE = 20 }
    tensor {
        DIMS = 1, DATA_TYPE = 2, FLOAT_DATA = 4, INT32_DATA = 5, INT64_DATA = 7, NAME = 8, RAW_DATA = 9,
        UINT64_DATA = 11, EXTERNAL_DATA = 13, DATA_LOCATION = 14
    }
    entry { KEY = 1, VALUE = 2 }
    value_info { NAME = 1, TYPE = 2 }
    value_type { TENSOR = 1 }
    tensor_type { ELEMENT = 1, SHAPE = 2 }
    shape { DIM = 1 }
    dimension { VALUE = 1 }
}

#[derive(Clone, Copy)]
enum Value<'a> {
    Whole(u64),
    /// Those of a float, a text, a message or a packed list.
    Bytes(&'a [u8]),
}

/// A message whose own fields are all whole.
#[derive(Clone, Copy, Default)]
pub struct Message<'a>(&'a [u8]);

fn next_field<'a>(rest: &mut &'a [u8]) -> Option<(u32, Value<'a>)> {
    let (number, wire_type) = decode_key(rest).ok()?;
    let length = match wire_type {
        WireType::Varint => return Some((number, Value::Whole(decode_varint(rest).ok()?))),
        WireType::ThirtyTwoBit => 4,
        WireType::SixtyFourBit => 8,
        WireType::LengthDelimited => decode_varint(rest).ok()?.try_into().ok()?,
        WireType::StartGroup | WireType::EndGroup => return None,
    };
    Some((number, Value::Bytes(rest.split_off(..length)?)))
}

fn damaged() -> Problem {
    Problem::new("the file is cut short or damaged", "Copy or export the model again.")
}

impl<'a> Message<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Problem> {
        let mut rest = bytes;
        while !rest.is_empty() {
            next_field(&mut rest).ok_or_else(damaged)?;
        }
        Ok(Self(bytes))
    }

    fn values(self, field: u32) -> impl Iterator<Item = Value<'a>> {
        let mut rest = self.0;
        std::iter::from_fn(move || next_field(&mut rest))
            .filter(move |it| it.0 == field)
            .map(|it| it.1)
    }

    pub fn has(self, field: u32) -> bool {
        self.values(field).next().is_some()
    }

    pub fn all_bytes(self, field: u32) -> impl Iterator<Item = &'a [u8]> {
        self.values(field)
            .filter_map(|value| if let Value::Bytes(bytes) = value { Some(bytes) } else { None })
    }

    pub fn bytes(self, field: u32) -> &'a [u8] {
        self.all_bytes(field).last().unwrap_or_default()
    }

    /// A name for messages, which is cut if it is absurdly long.
    pub fn text(self, field: u32) -> String {
        text(self.bytes(field))
    }

    pub fn int(self, field: u32) -> Option<i64> {
        self.values(field)
            .filter_map(
                |value| if let Value::Whole(whole) = value { Some(whole as i64) } else { None },
            )
            .last()
    }

    /// A list, packed or not, of at most `limit`.
    pub fn ints(self, field: u32, limit: usize) -> Result<Vec<i64>, Problem> {
        let mut all = Vec::new();
        for value in self.values(field) {
            match value {
                Value::Whole(whole) => all.push(whole as i64),
                Value::Bytes(mut packed) => {
                    while !packed.is_empty() && all.len() <= limit {
                        all.push(decode_varint(&mut packed).map_err(|_| damaged())? as i64);
                    }
                }
            }
            limits::check(all.len(), limit, "or more numbers in a list")?;
        }
        Ok(all)
    }

    /// The bytes of a list of floats, packed or not.
    pub fn joined(self, field: u32) -> Vec<u8> {
        self.all_bytes(field).flatten().copied().collect()
    }

    /// An absent one is empty.
    pub fn message(self, field: u32) -> Result<Self, Problem> {
        Self::new(self.bytes(field))
    }

    pub fn messages(self, field: u32, limit: usize, what: &str) -> Result<Vec<Self>, Problem> {
        limits::check(self.all_bytes(field).count(), limit, what)?;
        self.all_bytes(field).map(Self::new).collect()
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.get(..512).unwrap_or(bytes)).into_owned()
}
