//! The builtin operators, with their numbers in the `.tflite` schema.

/// A builtin operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Op {
    /// Its number in `BuiltinOperator`.
    pub code: i32,
    /// The number of its table in the `BuiltinOptions` union, or 0 if it has none.
    pub options_type: u8,
}

macro_rules! operators {
    ($($name:ident = ($code:literal, $options_type:literal),)*) => {$(
        #[doc = concat!("`", stringify!($name), "`")]
        pub const $name: Op = Op { code: $code, options_type: $options_type };
    )*
        /// Each of these with its name.
        pub const NAMED: &[(&str, Op)] = &[$((stringify!($name), $name)),*];
    };
}

operators! {
    ABS = (101, 78), ADD = (0, 11), ADD_N = (106, 82), ARG_MAX = (56, 40), ARG_MIN = (79, 57),
    ASSIGN_VARIABLE = (144, 113), AVERAGE_POOL_2D = (1, 5), BATCH_MATMUL = (126, 101),
    BATCH_TO_SPACE_ND = (37, 24), BITCAST = (159, 124), BROADCAST_ARGS = (145, 0),
    BROADCAST_TO = (130, 104), CALL_ONCE = (129, 103), CAST = (53, 37), CEIL = (104, 0),
    CONCATENATION = (2, 10), CONV_2D = (3, 1), CONV_3D = (132, 106), COS = (108, 84),
    CUMSUM = (128, 102), DEPTHWISE_CONV_2D = (4, 2), DEPTH_TO_SPACE = (5, 94), DEQUANTIZE = (6, 38),
    DIV = (42, 29), DYNAMIC_UPDATE_SLICE = (151, 117), ELU = (111, 0), EMBEDDING_LOOKUP = (7, 0),
    EQUAL = (71, 53), EXP = (47, 33), EXPAND_DIMS = (70, 52), FILL = (94, 68), FLOOR = (8, 0),
    FLOOR_DIV = (90, 65), FLOOR_MOD = (95, 72), FULLY_CONNECTED = (9, 8), GATHER = (36, 23),
    GATHER_ND = (107, 83), GELU = (150, 116), GREATER = (61, 44), GREATER_EQUAL = (62, 45),
    HARD_SWISH = (117, 91), IF = (118, 92), L2_NORMALIZATION = (11, 12), L2_POOL_2D = (12, 5),
    LEAKY_RELU = (98, 75), LESS = (58, 41), LESS_EQUAL = (63, 46), LOG = (73, 0),
    LOGICAL_AND = (86, 62), LOGICAL_NOT = (87, 63), LOGICAL_OR = (84, 60), LOGISTIC = (14, 0),
    LOG_SOFTMAX = (50, 36), MAXIMUM = (55, 39), MAX_POOL_2D = (17, 5), MEAN = (40, 27),
    MINIMUM = (57, 39), MIRROR_PAD = (100, 77), MUL = (18, 21), NEG = (59, 42),
    NOT_EQUAL = (72, 54), PACK = (83, 59), PAD = (34, 22), PADV2 = (60, 43), POW = (78, 56),
    PRELU = (54, 0), QUANTIZE = (114, 89), RANGE = (96, 73), READ_VARIABLE = (143, 112),
    REDUCE_ALL = (140, 27), REDUCE_ANY = (91, 27), REDUCE_MAX = (82, 27), REDUCE_MIN = (89, 27),
    REDUCE_PROD = (81, 27), RELU = (19, 0), RELU6 = (21, 0), RELU_N1_TO_1 = (20, 0),
    RESHAPE = (22, 17), RESIZE_BILINEAR = (23, 15), RESIZE_NEAREST_NEIGHBOR = (97, 74),
    REVERSE_SEQUENCE = (112, 87), REVERSE_V2 = (105, 81), ROUND = (116, 0), RSQRT = (76, 0),
    SELECT = (64, 47), SELECT_V2 = (123, 98), SHAPE = (77, 55), SIN = (66, 0), SLICE = (65, 48),
    SOFTMAX = (25, 9), SPACE_TO_BATCH_ND = (38, 25), SPACE_TO_DEPTH = (26, 19), SPLIT = (49, 35),
    SPLIT_V = (102, 79), SQRT = (75, 0), SQUARE = (92, 66), SQUARED_DIFFERENCE = (99, 76),
    SQUEEZE = (43, 30), STRIDED_SLICE = (45, 32), SUB = (41, 28), SUM = (74, 27), SVDF = (27, 6),
    TANH = (28, 0), TILE = (69, 51), TRANSPOSE = (39, 26), TRANSPOSE_CONV = (67, 49),
    UNIDIRECTIONAL_SEQUENCE_LSTM = (44, 71), UNPACK = (88, 64), VAR_HANDLE = (142, 111),
    WHILE = (119, 93), ZEROS_LIKE = (93, 67),
    RELU_0_TO_1 = (152, 0), CUSTOM = (32, 0),
}
