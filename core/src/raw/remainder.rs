use crate::Micros;

/// What rounding has left over of some durations. A thirtieth of a second, given again and again,
/// must add up.
#[derive(Default)]
pub struct Remainder(f64);

impl Remainder {
    /// The whole microseconds of the next duration.
    pub fn whole(&mut self, micros: f64) -> Micros {
        let exact = self.0 + micros;
        let whole = libm::round(exact);
        self.0 = if whole.is_finite() {
            exact - whole
        } else {
            0.0
        };
        whole as Micros
    }
}
