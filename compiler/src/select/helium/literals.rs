//! Prints the Helium layers. A routine's handle is printed as the call that names its instance.

use dunnock_kernels::tuned::helium::{
    Footprint, Product, Reduce, Row, RowShape, Taps, TapsShape, Unfold,
};

use crate::task::{Literal, Markers, literal};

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
literal!(tuned::helium::Conv { walk, unfold, product, tile, groups, limits });
literal!(tuned::helium::StripConv { walk, unfold, product, tile, columns, stride, shared, limits });
literal!(tuned::helium::Pointwise { product, limits });
literal!(tuned::helium::Dense { row, unit_words, limits });
literal!(tuned::helium::Depthwise { walk, taps, unit, limits });
literal!(tuned::helium::MultipliedDepthwise { pass, multiplier, tile });
literal!(tuned::helium::Add { slopes, offset, shift, min, max });
literal!(tuned::helium::Pool { window, reduce, min, max });

const MODULE: &str = "kernels::tuned::helium";

impl Literal for Row {
    fn literal(&self, _: &mut Markers) -> String {
        let RowShape { depth, stored, uniform, form } = *self.shape();
        format!("{MODULE}::Row::new::<{depth}, {stored}, {uniform}, {}>()", form as u8)
    }
}

impl Literal for Product {
    fn literal(&self, _: &mut Markers) -> String {
        let RowShape { depth, stored, form, .. } = *self.row().shape();
        let (step, channels, pitch) = (self.step(), self.channels(), self.pitch());
        let shape = format!("{depth}, {step}, {channels}, {pitch}, {stored}, {}", form as u8);
        format!("{MODULE}::Product::new::<{shape}>()")
    }
}

impl Literal for Unfold {
    fn literal(&self, _: &mut Markers) -> String {
        let Footprint { rows, columns, run } = self.footprint();
        format!("{MODULE}::Unfold::new::<{rows}, {columns}, {run}>()")
    }
}

impl Literal for Taps {
    fn literal(&self, _: &mut Markers) -> String {
        let TapsShape { rows, columns, lanes, overlap, paired, form } = *self.shape();
        let (lanes, form) = (lanes as u8, form as u8);
        let shape = format!("{rows}, {columns}, {lanes}, {overlap}, {paired}, {form}");
        format!("{MODULE}::Taps::new::<{shape}>({})", self.whole_groups())
    }
}

impl Literal for Reduce {
    fn literal(&self, _: &mut Markers) -> String {
        let (channels, reduction) = (self.channels(), self.reduction() as u8);
        let [rows, columns] = self.unrolled().unwrap_or_default();
        format!("{MODULE}::Reduce::new::<{channels}, {reduction}, {rows}, {columns}>()")
    }
}
