use std::time::Duration;

/// Longer than anyone waits, and short enough to add to any clock.
const LONGEST: Duration = Duration::from_hours(100 * 365 * 24);

/// Parses `500ms`, `30s`, `5m` or `6h`. A bare number is seconds.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    let parsed = match text.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        // To humantime `5M` is five months.
        Err(_) => humantime::parse_duration(&text.to_lowercase()).ok(),
    };
    let parsed = parsed.ok_or("expected a duration such as 500ms, 30s, 5m or 6h")?;
    Ok(parsed.min(LONGEST))
}

/// A duration in its largest whole unit: `45s`, `3m`, `2d`.
pub(crate) fn roughly(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let units = [(86_400, 'd'), (3600, 'h'), (60, 'm')];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= *size).unwrap_or((1, 's'));
    format!("{}{unit}", seconds / size)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn any_duration_that_is_read_is_bounded_and_its_rough_form_is_read_too(
            text in r"(?s).*|([0-9]{1,20}(\.[0-9]{1,20})?(ns|ms|s|m|h|y|e[0-9])? ?){1,3}",
        ) {
            if let Ok(parsed) = duration(&text) {
                prop_assert!(duration(&roughly(parsed)).unwrap() <= parsed && parsed <= LONGEST);
            }
        }
    }

    #[test]
    fn a_duration_has_a_unit_or_is_seconds() {
        let millis = |text| duration(text).ok().map(|parsed| parsed.as_millis());
        let good = ["500ms", "30", "0.25", "5m", "5M", "6h"].map(millis);
        assert_eq!(good, [500, 30_000, 250, 300_000, 300_000, 21_600_000].map(Some));
        assert_eq!(["", "-1", "soon", "nan", "inf", "5 parsecs"].map(millis), [None; 6]);
        assert_eq!(duration("1e18"), Ok(LONGEST));
    }

    #[test]
    fn an_age_is_rounded_down_to_one_unit() {
        let ages = [0, 59, 60, 7199, 200_000].map(|s| roughly(Duration::from_secs(s)));
        assert_eq!(ages, ["0s", "59s", "1m", "1h", "2d"]);
    }
}
