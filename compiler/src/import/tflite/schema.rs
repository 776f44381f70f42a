//! The numbers of the `.tflite` schema, under the schema's own names.
#![allow(missing_docs)]

/// A field's id: its position in its table, where a union counts twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field(pub u16);

/// A builtin operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Builtin {
    pub name: &'static str,
    /// Its number in `BuiltinOperator`.
    pub code: i32,
    /// The number of its table in the `BuiltinOptions` union, or 0 if it has none.
    pub options_type: u8,
    /// The fields that that table is known to have.
    pub option_fields: usize,
    /// The newest version that is known, which is the newest that LiteRT 2.4 runs.
    pub version: i32,
}

/// The version of the schema.
pub const VERSION: u32 = 3;
/// What a file has at its fifth byte.
pub const IDENTIFIER: &str = "TFL3";
/// The last table that the `BuiltinOptions` union is known to have.
pub const LAST_OPTIONS_TYPE: u8 = 126;

macro_rules! tables {
    ($($table:ident $(= $type:literal)? { $($field:ident = $id:literal),* $(,)? })*) => {$(
        pub mod $table {
            use crate::import::tflite::schema::Field;

            $(pub const OPTIONS_TYPE: u8 = $type;)?
            /// How many fields are known.
            pub const FIELDS: usize = [$($id),*].len();
            $(pub const $field: Field = Field($id);)*
        }
    )*};
}

macro_rules! enums {
    ($($enum:ident { $($name:ident = $value:literal),* $(,)? })*) => {$(
        pub mod $enum {
            $(pub const $name: i8 = $value;)*
        }
    )*};
}

tables! {
    model {
        VERSION = 0, OPERATOR_CODES = 1, SUBGRAPHS = 2, DESCRIPTION = 3, BUFFERS = 4,
        METADATA_BUFFER = 5, METADATA = 6, SIGNATURE_DEFS = 7, EXTERNAL_BUFFER_GROUPS = 8,
        EXTERNAL_BUFFERS = 9,
    }
    operator_code { DEPRECATED_BUILTIN_CODE = 0, CUSTOM_CODE = 1, VERSION = 2, BUILTIN_CODE = 3 }
    subgraph {
        TENSORS = 0, INPUTS = 1, OUTPUTS = 2, OPERATORS = 3, NAME = 4, DEBUG_METADATA_INDEX = 5,
    }
    operator {
        OPCODE_INDEX = 0, INPUTS = 1, OUTPUTS = 2, BUILTIN_OPTIONS_TYPE = 3, BUILTIN_OPTIONS = 4,
        CUSTOM_OPTIONS = 5, CUSTOM_OPTIONS_FORMAT = 6, MUTATING_VARIABLE_INPUTS = 7,
        INTERMEDIATES = 8, LARGE_CUSTOM_OPTIONS_OFFSET = 9, LARGE_CUSTOM_OPTIONS_SIZE = 10,
        BUILTIN_OPTIONS_2_TYPE = 11, BUILTIN_OPTIONS_2 = 12, DEBUG_METADATA_INDEX = 13,
    }
    // Its number is in the union `BuiltinOptions2`.
    composite = 21 { NAME = 0, DECOMPOSITION_SUBGRAPH_INDEX = 1 }
    sparsity { TRAVERSAL_ORDER = 0, BLOCK_MAP = 1, DIM_METADATA = 2 }
    dimension {
        FORMAT = 0, DENSE_SIZE = 1, ARRAY_SEGMENTS_TYPE = 2, ARRAY_SEGMENTS = 3,
        ARRAY_INDICES_TYPE = 4, ARRAY_INDICES = 5,
    }
    index_vector { VALUES = 0 }
    tensor {
        SHAPE = 0, TYPE = 1, BUFFER = 2, NAME = 3, QUANTIZATION = 4, IS_VARIABLE = 5,
        SPARSITY = 6, SHAPE_SIGNATURE = 7, HAS_RANK = 8, VARIANT_TENSORS = 9,
        EXTERNAL_BUFFER = 10,
    }
    quantization {
        MIN = 0, MAX = 1, SCALE = 2, ZERO_POINT = 3, DETAILS_TYPE = 4, DETAILS = 5,
        QUANTIZED_DIMENSION = 6,
    }
    buffer { DATA = 0, OFFSET = 1, SIZE = 2 }
    metadata { NAME = 0, BUFFER = 1 }
    signature_def {
        INPUTS = 0, OUTPUTS = 1, SIGNATURE_KEY = 2, DEPRECATED_TAG = 3, SUBGRAPH_INDEX = 4,
    }
    tensor_map { NAME = 0, TENSOR_INDEX = 1 }
}

/// The tables of options that have fields.
pub mod options {
    tables! {
        add = 11 { FUSED_ACTIVATION_FUNCTION = 0, POT_SCALE_INT16 = 1 }
        arg_max = 40 { OUTPUT_TYPE = 0 }
        arg_min = 57 { OUTPUT_TYPE = 0 }
        batch_mat_mul = 101 { ADJ_X = 0, ADJ_Y = 1, ASYMMETRIC_QUANTIZE_INPUTS = 2 }
        call_once = 103 { INIT_SUBGRAPH_INDEX = 0 }
        cast = 37 { IN_DATA_TYPE = 0, OUT_DATA_TYPE = 1 }
        concatenation = 10 { AXIS = 0, FUSED_ACTIVATION_FUNCTION = 1 }
        conv_2d = 1 {
            PADDING = 0, STRIDE_W = 1, STRIDE_H = 2, FUSED_ACTIVATION_FUNCTION = 3,
            DILATION_W_FACTOR = 4, DILATION_H_FACTOR = 5, QUANTIZED_BIAS_TYPE = 6,
        }
        conv_3d = 106 {
            PADDING = 0, STRIDE_D = 1, STRIDE_W = 2, STRIDE_H = 3, FUSED_ACTIVATION_FUNCTION = 4,
            DILATION_D_FACTOR = 5, DILATION_W_FACTOR = 6, DILATION_H_FACTOR = 7,
        }
        cumsum = 102 { EXCLUSIVE = 0, REVERSE = 1 }
        depth_to_space = 94 { BLOCK_SIZE = 0 }
        depthwise_conv_2d = 2 {
            PADDING = 0, STRIDE_W = 1, STRIDE_H = 2, DEPTH_MULTIPLIER = 3,
            FUSED_ACTIVATION_FUNCTION = 4, DILATION_W_FACTOR = 5, DILATION_H_FACTOR = 6,
        }
        div = 29 { FUSED_ACTIVATION_FUNCTION = 0 }
        fully_connected = 8 {
            FUSED_ACTIVATION_FUNCTION = 0, WEIGHTS_FORMAT = 1, KEEP_NUM_DIMS = 2,
            ASYMMETRIC_QUANTIZE_INPUTS = 3, QUANTIZED_BIAS_TYPE = 4, QUANT_SPEC = 5,
        }
        gather = 23 { AXIS = 0, BATCH_DIMS = 1 }
        gelu = 116 { APPROXIMATE = 0 }
        r#if = 92 { THEN_SUBGRAPH_INDEX = 0, ELSE_SUBGRAPH_INDEX = 1 }
        l2_norm = 12 { FUSED_ACTIVATION_FUNCTION = 0 }
        leaky_relu = 75 { ALPHA = 0 }
        mirror_pad = 77 { MODE = 0 }
        mul = 21 { FUSED_ACTIVATION_FUNCTION = 0 }
        pack = 59 { VALUES_COUNT = 0, AXIS = 1 }
        pool_2d = 5 {
            PADDING = 0, STRIDE_W = 1, STRIDE_H = 2, FILTER_WIDTH = 3, FILTER_HEIGHT = 4,
            FUSED_ACTIVATION_FUNCTION = 5,
        }
        reducer = 27 { KEEP_DIMS = 0 }
        reshape = 17 { NEW_SHAPE = 0 }
        resize_bilinear = 15 {
            NEW_HEIGHT = 0, NEW_WIDTH = 1, ALIGN_CORNERS = 2, HALF_PIXEL_CENTERS = 3,
        }
        resize_nearest_neighbor = 74 { ALIGN_CORNERS = 0, HALF_PIXEL_CENTERS = 1 }
        reverse_sequence = 87 { SEQ_DIM = 0, BATCH_DIM = 1 }
        shape = 55 { OUT_TYPE = 0 }
        softmax = 9 { BETA = 0 }
        space_to_depth = 19 { BLOCK_SIZE = 0 }
        split = 35 { NUM_SPLITS = 0 }
        split_v = 79 { NUM_SPLITS = 0 }
        squeeze = 30 { SQUEEZE_DIMS = 0 }
        strided_slice = 32 {
            BEGIN_MASK = 0, END_MASK = 1, ELLIPSIS_MASK = 2, NEW_AXIS_MASK = 3,
            SHRINK_AXIS_MASK = 4, OFFSET = 5,
        }
        sub = 28 { FUSED_ACTIVATION_FUNCTION = 0, POT_SCALE_INT16 = 1 }
        svdf = 6 { RANK = 0, FUSED_ACTIVATION_FUNCTION = 1, ASYMMETRIC_QUANTIZE_INPUTS = 2 }
        transpose_conv = 49 {
            PADDING = 0, STRIDE_W = 1, STRIDE_H = 2, FUSED_ACTIVATION_FUNCTION = 3,
            QUANTIZED_BIAS_TYPE = 4,
        }
        unidirectional_sequence_lstm = 71 {
            FUSED_ACTIVATION_FUNCTION = 0, CELL_CLIP = 1, PROJ_CLIP = 2, TIME_MAJOR = 3,
            ASYMMETRIC_QUANTIZE_INPUTS = 4, DIAGONAL_RECURRENT_TENSORS = 5,
        }
        unpack = 64 { NUM = 0, AXIS = 1 }
        var_handle = 111 { CONTAINER = 0, SHARED_NAME = 1 }
        r#while = 93 { COND_SUBGRAPH_INDEX = 0, BODY_SUBGRAPH_INDEX = 1 }
    }
}

enums! {
    tensor_type {
        FLOAT32 = 0, FLOAT16 = 1, INT32 = 2, UINT8 = 3, INT64 = 4, STRING = 5, BOOL = 6,
        INT16 = 7, COMPLEX64 = 8, INT8 = 9, FLOAT64 = 10, COMPLEX128 = 11, UINT64 = 12,
        RESOURCE = 13, VARIANT = 14, UINT32 = 15, UINT16 = 16, INT4 = 17, BFLOAT16 = 18,
        INT2 = 19, UINT4 = 20, FLOAT8_E4M3FN = 21, FLOAT8_E5M2 = 22,
    }
    activation { NONE = 0, RELU = 1, RELU_N1_TO_1 = 2, RELU6 = 3, TANH = 4, SIGN_BIT = 5 }
    dimension_type { DENSE = 0, SPARSE_CSR = 1 }
    index_vector_type { INT32 = 1, UINT16 = 2, UINT8 = 3 }
    padding { SAME = 0, VALID = 1 }
    mirror_pad_mode { REFLECT = 0, SYMMETRIC = 1 }
}

/// The operators that dunnock reads.
pub mod builtin {
    use super::{Builtin, options};

    /// Each row has the code, the newest version, and the options: their table, or their number in the
    /// union if they have no fields.
    macro_rules! builtins {
        ($($name:ident = $code:literal, $version:literal, $options:tt;)*) => {
            $(pub const $name: Builtin = Builtin {
                name: stringify!($name),
                code: $code,
                options_type: options!($options).0,
                option_fields: options!($options).1,
                version: $version,
            };)*

            pub const ALL: &[Builtin] = &[$($name),*];
        };
    }

    macro_rules! options {
        ($type:literal) => {
            ($type, 0)
        };
        ($table:ident) => {
            (options::$table::OPTIONS_TYPE, options::$table::FIELDS)
        };
    }

    builtins! {
        ABS = 101, 5, 78;
        ADD = 0, 6, add;
        ADD_N = 106, 1, 82;
        ARG_MAX = 56, 3, arg_max;
        ARG_MIN = 79, 3, arg_min;
        ASSIGN_VARIABLE = 144, 1, 113;
        AVERAGE_POOL_2D = 1, 3, pool_2d;
        BATCH_MATMUL = 126, 5, batch_mat_mul;
        BATCH_TO_SPACE_ND = 37, 4, 24;
        BITCAST = 159, 1, 124;
        BROADCAST_ARGS = 145, 1, 0;
        BROADCAST_TO = 130, 5, 104;
        CALL_ONCE = 129, 1, call_once;
        CAST = 53, 10, cast;
        CEIL = 104, 1, 0;
        COMPLEX_ABS = 135, 1, 0;
        CONCATENATION = 2, 7, concatenation;
        CONV_2D = 3, 8, conv_2d;
        CONV_3D = 132, 1, conv_3d;
        COS = 108, 2, 84;
        CUMSUM = 128, 1, cumsum;
        CUSTOM = 32, 1, 0;
        DENSIFY = 124, 1, 99;
        DEPTHWISE_CONV_2D = 4, 7, depthwise_conv_2d;
        DEPTH_TO_SPACE = 5, 2, depth_to_space;
        DEQUANTIZE = 6, 10, 38;
        DIV = 42, 2, div;
        DYNAMIC_UPDATE_SLICE = 151, 6, 117;
        ELU = 111, 1, 0;
        EMBEDDING_LOOKUP = 7, 6, 0;
        EQUAL = 71, 5, 53;
        EXP = 47, 2, 33;
        EXPAND_DIMS = 70, 1, 52;
        FILL = 94, 5, 68;
        FLOOR = 8, 1, 0;
        FLOOR_DIV = 90, 3, 65;
        FLOOR_MOD = 95, 2, 72;
        FULLY_CONNECTED = 9, 17, fully_connected;
        GATHER = 36, 8, gather;
        GATHER_ND = 107, 6, 83;
        GELU = 150, 3, gelu;
        GREATER = 61, 3, 44;
        GREATER_EQUAL = 62, 3, 45;
        HARD_SWISH = 117, 1, 91;
        IF = 118, 1, r#if;
        IMAG = 133, 1, 0;
        L2_NORMALIZATION = 11, 2, l2_norm;
        L2_POOL_2D = 12, 1, pool_2d;
        LEAKY_RELU = 98, 2, leaky_relu;
        LESS = 58, 3, 41;
        LESS_EQUAL = 63, 2, 46;
        LOG = 73, 2, 0;
        LOGICAL_AND = 86, 1, 62;
        LOGICAL_NOT = 87, 1, 63;
        LOGICAL_OR = 84, 1, 60;
        LOGISTIC = 14, 3, 0;
        LOG_SOFTMAX = 50, 2, 36;
        MAXIMUM = 55, 4, 39;
        MAX_POOL_2D = 17, 3, pool_2d;
        MEAN = 40, 3, reducer;
        MINIMUM = 57, 4, 39;
        MIRROR_PAD = 100, 3, mirror_pad;
        MUL = 18, 8, mul;
        NEG = 59, 1, 42;
        NON_MAX_SUPPRESSION_V4 = 120, 1, 95;
        NON_MAX_SUPPRESSION_V5 = 121, 1, 96;
        NOT_EQUAL = 72, 4, 54;
        PACK = 83, 5, pack;
        PAD = 34, 6, 22;
        PADV2 = 60, 6, 43;
        POW = 78, 1, 56;
        PRELU = 54, 1, 0;
        QUANTIZE = 114, 6, 89;
        RANGE = 96, 2, 73;
        READ_VARIABLE = 143, 1, 112;
        REAL = 134, 1, 0;
        REDUCE_ALL = 140, 1, reducer;
        REDUCE_ANY = 91, 1, reducer;
        REDUCE_MAX = 82, 3, reducer;
        REDUCE_MIN = 89, 3, reducer;
        REDUCE_PROD = 81, 2, reducer;
        RELU = 19, 3, 0;
        RELU6 = 21, 3, 0;
        RELU_0_TO_1 = 152, 1, 0;
        RELU_N1_TO_1 = 20, 1, 0;
        RESHAPE = 22, 1, reshape;
        RESIZE_BILINEAR = 23, 4, resize_bilinear;
        RESIZE_NEAREST_NEIGHBOR = 97, 4, resize_nearest_neighbor;
        REVERSE_SEQUENCE = 112, 1, reverse_sequence;
        REVERSE_V2 = 105, 4, 81;
        RFFT2D = 131, 1, 105;
        ROUND = 116, 1, 0;
        RSQRT = 76, 3, 0;
        SCATTER_ND = 122, 1, 97;
        SELECT = 64, 4, 47;
        SELECT_V2 = 123, 2, 98;
        SHAPE = 77, 1, shape;
        SIN = 66, 2, 0;
        SLICE = 65, 8, 48;
        SOFTMAX = 25, 4, softmax;
        SPACE_TO_BATCH_ND = 38, 4, 25;
        SPACE_TO_DEPTH = 26, 2, space_to_depth;
        SPLIT = 49, 5, split;
        SPLIT_V = 102, 3, split_v;
        SQRT = 75, 2, 0;
        SQUARE = 92, 1, 66;
        SQUARED_DIFFERENCE = 99, 2, 76;
        SQUEEZE = 43, 2, squeeze;
        STABLEHLO_COMPOSITE = 206, 1, 0;
        STRIDED_SLICE = 45, 8, strided_slice;
        SUB = 41, 5, sub;
        SUM = 74, 2, reducer;
        SVDF = 27, 4, svdf;
        TANH = 28, 3, 0;
        TILE = 69, 3, 51;
        TOPK_V2 = 48, 3, 34;
        TRANSPOSE = 39, 9, 26;
        TRANSPOSE_CONV = 67, 5, transpose_conv;
        UNIDIRECTIONAL_SEQUENCE_LSTM = 44, 4, unidirectional_sequence_lstm;
        UNPACK = 88, 6, unpack;
        VAR_HANDLE = 142, 1, var_handle;
        WHILE = 119, 1, r#while;
        ZEROS_LIKE = 93, 1, 67;
    }
}
