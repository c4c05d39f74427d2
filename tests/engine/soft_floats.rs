//! The handheld's own `f32` routines, against this machine's.

#[path = "../../firmware-demo/handheld/src/floats/common.rs"]
mod common;

use foretick::Random;

#[test]
fn they_give_the_same_bits_as_the_hardware() {
    let mut random = Random::new(1);
    // Few mantissa bits make ties, and near exponents make cancellations.
    let mut any = || {
        let (bits, mask) = (random.next_u64() as u32, u32::MAX << random.below(24));
        let mantissa =
            [bits, bits & mask, bits | !mask, bits & !mask][random.below(4) as usize] & 0x7f_ffff;
        let exponent = [
            random.below(256),
            110 + random.below(34),
            127,
            255 * random.below(2),
        ];
        bits & 1 << 31 | exponent[random.below(4) as usize] << 23 | mantissa
    };
    let mut answered = 0;
    for _ in 0..20_000_000 {
        let (a, b) = (any(), any());
        let (x, y) = (f32::from_bits(a), f32::from_bits(b));
        for (ours, theirs) in [(common::multiply(a, b), x * y), (common::add(a, b), x + y)] {
            assert!(
                ours.is_none_or(|ours| ours == theirs.to_bits()),
                "{x:e} and {y:e}"
            );
            answered += u32::from(ours.is_some());
        }
        assert_eq!(
            common::ranks(a, b).map(|(a, b)| a.cmp(&b)),
            x.partial_cmp(&y)
        );
        let whole = a as i32 >> (b % 32);
        assert_eq!(common::from_integer(whole), (whole as f32).to_bits());
    }
    assert!(answered > 15_000_000);
}
