//! Operators as the file has them.

use super::{Table, builtins, expect_fields, indices, inline_or_placed, too_new};
use crate::base::Problem;
use crate::import::tflite::schema::{
    Builtin, LAST_OPTIONS_TYPE, builtin, composite, operator, operator_code,
};

/// What an operator does.
pub struct Code {
    /// The builtin's name, or the custom operator's with control characters escaped.
    pub name: String,
    /// `None` for a builtin that dunnock does not read.
    pub builtin: Option<Builtin>,
    version: i32,
}

impl Code {
    pub(super) fn read(table: Table<'_>) -> Result<Self, Problem> {
        // Old files leave the wide field at 0, and new ones cap the narrow one.
        let narrow = table.get::<i8>(operator_code::DEPRECATED_BUILTIN_CODE)?;
        let code = table.get::<i32>(operator_code::BUILTIN_CODE)?.max(narrow.into());
        let builtin = builtin::ALL.iter().copied().find(|builtin| builtin.code == code);
        let name = match builtin {
            Some(builtin::CUSTOM) => {
                table.text(operator_code::CUSTOM_CODE)?.escape_debug().collect()
            }
            _ => builtins::name(code),
        };
        Ok(Self { name, builtin, version: table.get(operator_code::VERSION)? })
    }

    pub fn is_custom(&self) -> bool {
        self.builtin == Some(builtin::CUSTOM)
    }
}

pub struct FileOperator<'a> {
    pub code: &'a Code,
    pub inputs: Vec<i32>,
    pub outputs: Vec<i32>,
    file: &'a [u8],
    table: Table<'a>,
}

impl<'a> FileOperator<'a> {
    pub(super) fn read(file: &'a [u8], table: Table<'a>, code: &'a Code) -> Result<Self, Problem> {
        let (inputs, outputs) =
            (indices(table, operator::INPUTS)?, indices(table, operator::OUTPUTS)?);
        Ok(Self { code, inputs, outputs, file, table })
    }

    /// Refuses a builtin whose version or options are newer than those that are known.
    pub fn expect_known(&self) -> Result<(), Problem> {
        let Some(builtin) = self.code.builtin.filter(|_| !self.code.is_custom()) else {
            return Ok(());
        };
        if self.code.version > builtin.version {
            return Err(too_new(&format!("version {} of the operator", self.code.version)));
        }
        let options_type = self.table.get::<u8>(operator::BUILTIN_OPTIONS_TYPE)?;
        let second_type =
            if builtin == builtin::STABLEHLO_COMPOSITE { composite::OPTIONS_TYPE } else { 0 };
        if options_type > LAST_OPTIONS_TYPE
            || self.table.get::<u8>(operator::BUILTIN_OPTIONS_2_TYPE)? != second_type
        {
            return Err(too_new("its table of options"));
        }
        match options_type == builtin.options_type {
            true => expect_fields(self.options()?, builtin.option_fields, "its options"),
            false => Ok(()),
        }
    }

    /// The options. An operator without any gets a table in which every field has its default.
    pub fn options(&self) -> Result<Table<'a>, Problem> {
        match self.table.get::<u8>(operator::BUILTIN_OPTIONS_TYPE)? {
            0 => Ok(Table::default()),
            found if self.code.builtin.is_some_and(|builtin| builtin.options_type == found) => {
                Ok(self.table.table(operator::BUILTIN_OPTIONS)?.unwrap_or_default())
            }
            _ => Err(Problem::malformed("its options are those of another operator")),
        }
    }

    /// The subgraph of a STABLEHLO_COMPOSITE.
    pub fn decomposition(&self) -> Result<i32, Problem> {
        let options = self.table.table(operator::BUILTIN_OPTIONS_2)?.unwrap_or_default();
        Ok(options.get(composite::DECOMPOSITION_SUBGRAPH_INDEX)?)
    }

    /// A custom operator's options.
    pub fn custom_options(&self) -> Result<&'a [u8], Problem> {
        let fields = [
            operator::CUSTOM_OPTIONS,
            operator::LARGE_CUSTOM_OPTIONS_OFFSET,
            operator::LARGE_CUSTOM_OPTIONS_SIZE,
        ];
        inline_or_placed(self.file, self.table, fields)
    }
}
