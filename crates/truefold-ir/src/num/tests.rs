//! The numbers against the host's own.

use super::{Float, Int};
use crate::FloatFormat::{self, Double, Half, PpcDoubleDouble, Quad, Single};

/// Values near the ends and the middle of a width, and some others.
fn samples(width: u32) -> Vec<Int> {
    let ends = [Int::zero(width), Int::signed_min(width), Int::one_bit(width, width / 2)];
    let near = ends.iter().flat_map(|end| (-2..=2).map(move |step| end + Int::signed(width, step)));
    let mut rng = fastrand::Rng::with_seed(width.into());
    near.chain((0..6).map(|_| Int::from_u128(width, rng.u128(..)))).collect()
}

macro_rules! agrees_with_host {
    ($name:ident, $unsigned:ty, $signed:ty) => {
        #[test]
        fn $name() {
            let width = <$unsigned>::BITS;
            let int = |value: $unsigned| Int::from_u128(width, value.into());
            let unsigned = |(value, overflow)| (int(value), overflow);
            let signed = |(value, overflow): ($signed, bool)| (int(value as $unsigned), overflow);
            for a in samples(width) {
                let (x, p) = (a.to_u128().unwrap() as $unsigned, a.to_i128().unwrap() as $signed);
                assert_eq!((a.leading_zeros(), a.trailing_zeros()), (x.leading_zeros(), x.trailing_zeros()));
                assert_eq!((a.swap_bytes(), a.reverse_bits()), (int(x.swap_bytes()), int(x.reverse_bits())));
                assert_eq!((a.shl(3), a.lshr(3), a.ashr(3)), (int(x << 3), int(x >> 3), int((p >> 3) as _)));
                assert_eq!(Int::from_decimal(width, p.to_string().as_bytes()), Some(a.clone()));
                assert_eq!((a.to_string(), a.sext(200).to_string()), (p.to_string(), p.to_string()));
                assert_eq!(Int::from_le_bytes(width, &a.le_bytes().collect::<Vec<_>>()), a);
                assert_eq!(a.inverse().map(|inverse| inverse * &a), a.bit(0).then(|| Int::one(width)));
                for b in samples(width) {
                    let (y, q) = (b.to_u128().unwrap() as $unsigned, b.to_i128().unwrap() as $signed);
                    assert_eq!(a.uadd_overflow(&b), unsigned(x.overflowing_add(y)));
                    assert_eq!(a.usub_overflow(&b), unsigned(x.overflowing_sub(y)));
                    assert_eq!(a.umul_overflow(&b), unsigned(x.overflowing_mul(y)));
                    assert_eq!(a.sadd_overflow(&b), signed(p.overflowing_add(q)));
                    assert_eq!(a.ssub_overflow(&b), signed(p.overflowing_sub(q)));
                    assert_eq!(a.smul_overflow(&b), signed(p.overflowing_mul(q)));
                    assert_eq!(a.ssub_sat(&b), int(p.saturating_sub(q) as _));
                    assert_eq!(a.sdiv(&b), (q != 0).then(|| int(p.wrapping_div(q) as _)));
                    assert_eq!(a.srem(&b), (q != 0).then(|| int(p.wrapping_rem(q) as _)));
                    assert_eq!((a.ult(&b), a.slt(&b)), (x < y, p < q));
                }
            }
        }
    };
}

agrees_with_host!(bytes_agree_with_the_host, u8, i8);
agrees_with_host!(words_agree_with_the_host, u64, i64);
agrees_with_host!(wide_integers_agree_with_the_host, u128, i128);

#[test]
fn an_integer_takes_two_words() {
    assert_eq!(size_of::<Int>(), 16);
}

#[test]
fn roots_and_conversions_agree_with_the_host() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let (x, y) = (f64::from_bits(rng.u64(..0x7ff << 52)), f32::from_bits(rng.u32(..0xff << 23)));
        assert_eq!(Float::from_f64(Double, x).sqrt().to_f64(), x.sqrt());
        assert_eq!(Float::from_f64(Single, y.into()).sqrt().to_f64(), f64::from(y.sqrt()));
        let n = rng.i128(..) >> rng.u32(..128);
        let float = Float::from_int(Double, &Int::from_i128(300, n), true).0;
        assert_eq!(float.to_f64(), n as f64);
        assert_eq!(float.to_int(300, true), Some(Int::from_i128(300, n as f64 as i128)));
    }
}

#[test]
fn conversions_to_integers_know_their_limits() {
    let to_byte = |value, signed| Float::from_f64(Half, value).to_int(8, signed).map(|int| int.low_word());
    assert_eq!([-128.5, -129.0, 127.5, 128.0].map(|x| to_byte(x, true)), [Some(128), None, Some(127), None]);
    assert_eq!([-0.5, -1.0, 255.5, 256.0].map(|x| to_byte(x, false)), [Some(0), None, Some(255), None]);
    assert_eq!(to_byte(f64::NAN, true), None);
}

#[test]
fn every_format_holds_small_numbers() {
    for &format in FloatFormat::ALL {
        assert_eq!(Float::from_f64(format, 6.25).sqrt().neg().to_f64(), -2.5);
        assert!(Float::signaling_nan(format).is_signaling() && !Float::signaling_nan(format).quieted().is_signaling());
    }
    let fine = Float::one(Quad).add(Float::one(Quad).scale(-100));
    assert_eq!(fine.convert(PpcDoubleDouble).0.convert(Quad), (fine, true));
}

#[test]
fn a_signaling_nan_survives_the_text_form() {
    let nan = Float::from_bits(Single, 0xff80_0001);
    assert_eq!(nan.to_double_bits(), 0xfff0_0000_2000_0000);
    assert_eq!(Float::from_double_bits(Single, nan.to_double_bits()), Some(nan));
    assert_eq!(Float::from_double_bits(Single, 0x7ff0_0000_0000_0001), None);
    assert_eq!(Float::from_double_bits(Single, 0.1f64.to_bits()), None);
}

#[test]
fn classes_and_values_read_from_bits_agree_with_software_floats() {
    let mut rng = fastrand::Rng::with_seed(1);
    for format in [Half, FloatFormat::BFloat, Single, Double] {
        for high in 0..=0xffffu128 {
            let low = if rng.bool() { 0 } else { rng.u128(..1 << (format.width() - 16)) };
            let x = Float::from_bits(format, high << (format.width() - 16) | low);
            let wide = x.convert(Quad).0;
            let class = |x: Float| [x.is_nan(), x.is_infinite(), x.is_finite(), x.is_zero()];
            assert_eq!(class(x), class(wide), "{x:?}");
            let is_small = x.abs().compare(Float::smallest_normal(format)).is_some_and(|order| order.is_lt());
            assert_eq!([x.is_denormal(), x.is_normal()], [is_small && !x.is_zero(), x.is_finite() && !is_small]);
            assert_eq!(x.is_signaling(), x.is_nan() && x.bits() >> (format.precision() - 2) & 1 == 0);
            assert!(x.is_nan() || u128::from(x.to_f64().to_bits()) == wide.convert(Double).0.bits(), "{x:?}");
        }
    }
}
