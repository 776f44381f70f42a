//! Writes FlatBuffers tables by the ids of their fields. The tests' own writer of models includes this file.

use flatbuffers::{
    FlatBufferBuilder, Push, UnionWIPOffset, WIPOffset, field_index_to_field_offset,
};

use super::Field;

/// The place of a table, a vector or a string that has been written.
pub type Offset = WIPOffset<UnionWIPOffset>;

/// What a table stores for one field.
pub enum Slot {
    Byte(i8),
    Word(u32),
    Offset(Offset),
}

/// A writer of a file.
pub trait Tables<'a> {
    /// The file so far.
    fn builder(&mut self) -> &mut FlatBufferBuilder<'a>;

    /// Writes a table, with every one of `fields` even if it has its default.
    fn table(&mut self, fields: impl IntoIterator<Item = (Field, Slot)>) -> Offset {
        let builder = self.builder();
        let start = builder.start_table();
        for (field, slot) in fields {
            let position = field_index_to_field_offset(field.0);
            match slot {
                Slot::Byte(value) => builder.push_slot_always(position, value),
                Slot::Word(value) => builder.push_slot_always(position, value),
                Slot::Offset(value) => builder.push_slot_always(position, value),
            }
        }
        builder.end_table(start).as_union_value()
    }

    /// Writes a vector.
    fn vector<T: Push + 'a>(&mut self, values: &[T]) -> Slot {
        Slot::Offset(self.builder().create_vector(values).as_union_value())
    }

    /// Writes a string.
    fn text(&mut self, text: &str) -> Slot {
        Slot::Offset(self.builder().create_string(text).as_union_value())
    }
}
