//! Number literals that say more than a 64-bit integer or float holds.

use std::cmp::Ordering;

/// No float has more significant digits than this.
const FLOAT_DIGITS: usize = 770;

/// A magnitude: its first digit's power of ten, and its digits without zeros at either end.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Decimal(i64, String);

impl Decimal {
    /// None for zero.
    fn of(literal: &str) -> Option<Self> {
        let (mantissa, exponent) = literal.split_once(['e', 'E']).unwrap_or((literal, "0"));
        let far = if exponent.starts_with('-') { i32::MIN } else { i32::MAX };
        let mantissa = mantissa.trim_start_matches('-');
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        let first = digits.find(|digit| digit != '0')?;
        let power = i64::from(exponent.parse().unwrap_or(far)) + whole.len() as i64 - 1;
        Some(Self(power - first as i64, digits[first..].trim_end_matches('0').into()))
    }
}

/// The float on the other side of `literal` from `nearest`, unless the literal only spells
/// `nearest`, as both `0.1` and `0.10000000000000001` do.
pub fn other_neighbour(literal: &str, nearest: f64) -> Option<f64> {
    if literal.len() <= 15 && !literal.contains(['e', 'E']) {
        return None;
    }
    let written = Decimal::of(literal)?;
    let digits = written.1.len().min(FLOAT_DIGITS);
    let rounded = Decimal::of(&format!("{nearest:.*e}", digits - 1));
    let magnitude = match Some(&written).cmp(&rounded.as_ref()) {
        Ordering::Equal => return None,
        // The shortest spelling of a float is not always its rounding.
        _ if Decimal::of(&format!("{nearest:e}")).as_ref() == Some(&written) => return None,
        Ordering::Less => nearest.abs().next_down(),
        Ordering::Greater => nearest.abs().next_up().min(f64::MAX),
    };
    Some(magnitude.copysign(nearest))
}

/// Whether the literal has no fraction, however it is written.
pub fn is_whole(literal: &str) -> bool {
    Decimal::of(literal).is_none_or(|Decimal(power, digits)| digits.len() as i64 <= power + 1)
}

/// Whether a `serde_json::Value` keeps what the literal says.
pub fn fits_a_tree(literal: &str) -> bool {
    if !literal.contains(['.', 'e', 'E']) {
        return literal.parse::<i64>().is_ok() || literal.parse::<u64>().is_ok();
    }
    let nearest = literal.parse().ok().filter(|nearest: &f64| nearest.is_finite());
    nearest.is_some_and(|nearest| other_neighbour(literal, nearest).is_none())
}

/// `3.0` or `3e0` as `3`, if that fits Rust's widest integers.
pub fn as_integer(literal: &str) -> Option<String> {
    if !literal.contains(['.', 'e', 'E']) && literal != "-0" || !is_whole(literal) {
        return None;
    }
    let Some(Decimal(power, digits)) = Decimal::of(literal) else { return Some("0".into()) };
    let sign = if literal.starts_with('-') { "-" } else { "" };
    (power < 39).then(|| format!("{sign}{digits:0<0$}", power as usize + 1))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_literal_is_read_to_its_last_digit() {
        for (literal, fits, whole) in [
            ("0.10000000000000001", true, false),
            ("18446744073709551615", true, true),
            ("18446744073709551616", false, true),
            ("100.000000000000000001", false, false),
            ("100.000000000000000000", true, true),
            ("-1e-400", false, false),
            ("1e999", false, true),
            ("0e99999999999999999999", true, true),
        ] {
            assert_eq!((fits_a_tree(literal), is_whole(literal)), (fits, whole), "{literal}");
        }
        assert_eq!(as_integer("-1.2345678901234567891e21").unwrap(), "-1234567890123456789100");
        assert_eq!(other_neighbour("-99.9999999999999999", -100.0), Some((-100_f64).next_up()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), ..Default::default() })]

        #[test]
        fn every_way_to_print_a_float_fits(float in prop::num::f64::NORMAL, digits in 16..40_usize) {
            for literal in [format!("{float:e}"), format!("{float:.digits$e}")] {
                prop_assert!(fits_a_tree(&literal), "{}", literal);
            }
        }
    }
}
