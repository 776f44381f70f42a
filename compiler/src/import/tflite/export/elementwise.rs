//! The operators that need nothing around them.

use dunnock_core::DType;

use super::{Exporter, Options, Simple, Value, unwritable};
use crate::base::Problem;
use crate::import::tflite::schema::{Builtin, builtin, options};
use crate::ir::elementwise::{Arithmetic, Binary, Comparison, Conversion, Unary};
use crate::ir::normalize::Normalize;
use crate::ir::reduce::{Arg, Combine, CumulativeSum, Reduction};
use crate::ir::{Op, Site};

impl Exporter {
    pub(super) fn elementwise(&mut self, site: Site<'_>) -> Result<Simple, Problem> {
        let mut inputs = site.node.inputs.clone();
        let code = |dtype: DType| Value::Byte(super::serialize::type_code(dtype));
        let (builtin, options) = match site.node.op {
            Op::Unary(op) => unary(op).ok_or_else(unwritable)?,
            Op::Binary(op) => binary(op),
            Op::AddN(_) => (builtin::ADD_N, vec![]),
            Op::Conversion(Conversion::Cast) => (builtin::CAST, vec![]),
            Op::Conversion(Conversion::Quantize) => (builtin::QUANTIZE, vec![]),
            Op::Conversion(Conversion::Dequantize) => (builtin::DEQUANTIZE, vec![]),
            Op::Select(select) => {
                inputs.rotate_right(1);
                (if select.by_row { builtin::SELECT } else { builtin::SELECT_V2 }, vec![])
            }
            Op::Normalize(Normalize::Softmax { beta }) => {
                (builtin::SOFTMAX, vec![(options::softmax::BETA, Value::Float(beta))])
            }
            Op::Normalize(Normalize::LogSoftmax) => (builtin::LOG_SOFTMAX, vec![]),
            Op::Normalize(Normalize::L2) => (builtin::L2_NORMALIZATION, vec![]),
            Op::Reduction(Reduction { combine, ref axes, keeps_axes }) => {
                inputs.push(self.ints(axes));
                (reduction(combine), vec![(options::reducer::KEEP_DIMS, keeps_axes.into())])
            }
            Op::Arg(Arg { axis, greatest }) => {
                inputs.push(self.ints(&[axis]));
                (
                    if greatest { builtin::ARG_MAX } else { builtin::ARG_MIN },
                    vec![(options::arg_max::OUTPUT_TYPE, code(site.output(0).dtype))],
                )
            }
            Op::CumulativeSum(CumulativeSum { axis, exclusive, reverse }) => {
                inputs.push(self.ints(&[axis]));
                (
                    builtin::CUMSUM,
                    vec![
                        (options::cumsum::EXCLUSIVE, exclusive.into()),
                        (options::cumsum::REVERSE, reverse.into()),
                    ],
                )
            }
            Op::TopK(top) => {
                inputs.push(self.ints_in(&[], [top.count]));
                (builtin::TOPK_V2, vec![])
            }
            _ => return Err(unwritable()),
        };
        Ok((builtin, inputs, options))
    }
}

fn unary(op: Unary) -> Option<(Builtin, Options)> {
    let builtin = match op {
        Unary::Gelu | Unary::GeluByTanh => {
            return Some((
                builtin::GELU,
                vec![(options::gelu::APPROXIMATE, (op != Unary::Gelu).into())],
            ));
        }
        Unary::LeakyRelu { alpha } => {
            return Some((
                builtin::LEAKY_RELU,
                vec![(options::leaky_relu::ALPHA, Value::Float(alpha))],
            ));
        }
        Unary::Clamp(0.0, 6.0) => builtin::RELU6,
        Unary::Clamp(0.0, f32::MAX..) => builtin::RELU,
        Unary::Clamp(..) | Unary::Erf => return None,
        Unary::Abs => builtin::ABS,
        Unary::Ceil => builtin::CEIL,
        Unary::Cos => builtin::COS,
        Unary::Elu => builtin::ELU,
        Unary::Exp => builtin::EXP,
        Unary::Floor => builtin::FLOOR,
        Unary::HardSwish => builtin::HARD_SWISH,
        Unary::Log => builtin::LOG,
        Unary::Logistic => builtin::LOGISTIC,
        Unary::Negate => builtin::NEG,
        Unary::Not => builtin::LOGICAL_NOT,
        Unary::Round => builtin::ROUND,
        Unary::Rsqrt => builtin::RSQRT,
        Unary::Sin => builtin::SIN,
        Unary::Sqrt => builtin::SQRT,
        Unary::Square => builtin::SQUARE,
        Unary::Tanh => builtin::TANH,
    };
    Some((builtin, vec![]))
}

fn binary(op: Binary) -> (Builtin, Options) {
    let builtin = match op {
        Binary::Arithmetic(arithmetic, activation) => {
            // Each of the four has its activation first.
            let mut options = vec![(options::add::FUSED_ACTIVATION_FUNCTION, activation.into())];
            options.extend(
                matches!(arithmetic, Arithmetic::Add | Arithmetic::Subtract)
                    .then(|| (options::add::POT_SCALE_INT16, false.into())),
            );
            let builtin = match arithmetic {
                Arithmetic::Add => builtin::ADD,
                Arithmetic::Subtract => builtin::SUB,
                Arithmetic::Multiply => builtin::MUL,
                Arithmetic::Divide => builtin::DIV,
            };
            return (builtin, options);
        }
        Binary::SquaredDifference => builtin::SQUARED_DIFFERENCE,
        Binary::Prelu => builtin::PRELU,
        Binary::FloorDivide => builtin::FLOOR_DIV,
        Binary::FloorModulo => builtin::FLOOR_MOD,
        Binary::Power => builtin::POW,
        Binary::Maximum => builtin::MAXIMUM,
        Binary::Minimum => builtin::MINIMUM,
        Binary::Or => builtin::LOGICAL_OR,
        Binary::And => builtin::LOGICAL_AND,
        Binary::Compare(Comparison::Equal) => builtin::EQUAL,
        Binary::Compare(Comparison::NotEqual) => builtin::NOT_EQUAL,
        Binary::Compare(Comparison::Less) => builtin::LESS,
        Binary::Compare(Comparison::LessEqual) => builtin::LESS_EQUAL,
        Binary::Compare(Comparison::Greater) => builtin::GREATER,
        Binary::Compare(Comparison::GreaterEqual) => builtin::GREATER_EQUAL,
    };
    (builtin, vec![])
}

fn reduction(combine: Combine) -> Builtin {
    match combine {
        Combine::Mean => builtin::MEAN,
        Combine::Sum => builtin::SUM,
        Combine::Product => builtin::REDUCE_PROD,
        Combine::Greatest => builtin::REDUCE_MAX,
        Combine::Least => builtin::REDUCE_MIN,
        Combine::Any => builtin::REDUCE_ANY,
        Combine::All => builtin::REDUCE_ALL,
    }
}
