//! The geometry of boxes.

use dunnock_core::Double;

use crate::math::wide::exp;

/// Top, left, bottom and right.
pub type Corners = [f32; 4];

/// Moves and stretches an anchor. All three are given as y, x, height and width.
pub fn decode(encoded: [f32; 4], scales: [f32; 4], anchor: [f32; 4]) -> Corners {
    // In doubles as in TFLM, since a last bit can decide whether a box is suppressed.
    let [[dy, dx, dh, dw], [sy, sx, sh, sw], [y, x, height, width]] =
        [encoded, scales, anchor].map(|values| values.map(Double::from_f32));
    let centre = |shift: Double, length, at| shift.times(length).plus(at).to_f32();
    let (y, x) = (centre(dy.over(sy), height, y), centre(dx.over(sx), width, x));
    let half = |stretch, length| exp(stretch).scaled(-1).times(length).to_f32();
    let (half_height, half_width) = (half(dh.over(sh), height), half(dw.over(sw), width));
    [y - half_height, x - half_width, y + half_height, x + half_width]
}

/// The intersection over the union, which is 0 if either box is empty.
pub fn overlap(a: Corners, b: Corners) -> f32 {
    let area = |[top, left, bottom, right]: Corners| (bottom - top) * (right - left);
    if area(a) <= 0.0 || area(b) <= 0.0 {
        return 0.0;
    }
    let height = a[2].min(b[2]) - a[0].max(b[0]);
    let width = a[3].min(b[3]) - a[1].max(b[1]);
    let shared = height.max(0.0) * width.max(0.0);
    shared / (area(a) + area(b) - shared)
}
