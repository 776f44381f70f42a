//! What every instruction set asks about a layer's window.

use dunnock_kernels::base::{Axis, Window};

/// Turns an image of one row, as Conv1D makes, into one column. The bytes are the same, and bands
/// then divide the time axis.
pub fn upright(window: Window) -> Window {
    let Axis { input, output, filter, padding, .. } = window.rows;
    if (input, output, filter, padding) == (1, 1, 1, 0) {
        Window { rows: window.columns, columns: Axis::pointwise(1) }
    } else {
        window
    }
}

/// An image of one column as one row, which has the same bytes; `None` for any other image.
pub fn as_line(window: Window) -> Option<Window> {
    let Axis { input, output, filter, padding, .. } = window.columns;
    let is_column = (input, output, filter, padding) == (1, 1, 1, 0);
    is_column.then_some(Window { rows: Axis::pointwise(1), columns: window.rows })
}

/// Whether any window reaches past either end of the axis.
pub fn is_padded(axis: Axis) -> bool {
    axis.padding > 0 || axis.position(axis.output - 1, axis.filter - 1).is_none()
}

/// The share of the output pixels whose windows reach into the padding.
pub fn edge_share(window: Window) -> f64 {
    let inside = [window.rows, window.columns].map(|axis| {
        (0..axis.output).filter(|&output| axis.covered(output).len() == axis.extent()).count()
    });
    1.0 - (inside[0] * inside[1]) as f64 / window.pixels() as f64
}
