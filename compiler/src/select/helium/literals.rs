//! Prints the Helium layers and the shapes of their loops.

use crate::task::{literal, variants};

literal!(tuned::helium::Limits { zero_point, min, max });
literal!(tuned::helium::Walk {
    flat,
    columns,
    row_bytes,
    column_step,
    row_step,
    pixel_step,
    line_step,
    left,
    top,
    zero_point,
});
literal!(tuned::helium::ColumnConv { walk, im2col, gemm, gemv, rows, limits });
literal!(tuned::helium::Conv { walk, im2col, gemm, gemv, tile, groups, limits });
literal!(tuned::helium::StripConv {
    walk,
    im2col,
    gemm,
    gemv,
    tile,
    columns,
    stride,
    shared,
    limits
});
literal!(tuned::helium::Pointwise { gemm, gemv, limits });
literal!(tuned::helium::Dense { gemv, unit_groups, scale, limits });
literal!(tuned::helium::Scale { fraction, right, left });
literal!(tuned::helium::Depthwise { walk, dw, whole_groups, unit, limits });
literal!(tuned::helium::MultipliedDepthwise { pass, multiplier, tile });
literal!(tuned::helium::Add { form });
literal!(tuned::helium::Pool { window, pool, min, max });

literal!(tuned::helium::loops::Dw { rows, columns, lanes, overlap, paired, form });
literal!(tuned::helium::loops::Gemm { depth, step, channels, pitch, types, form });
literal!(tuned::helium::loops::Gemv { depth, stored, uniform, types, form });
literal!(tuned::helium::loops::Im2col { rows, columns, run });
literal!(tuned::helium::loops::Pool { channels, reduction, unrolled });
variants!(tuned::helium::Form);
variants!(tuned::helium::Types);
variants!(tuned::helium::loops::Lanes);
variants!(tuned::helium::loops::Reduction);
