//! The time in the words of a limit: `resets Jan 3, 2027, 7:37pm (Europe/Oslo)`, `try again at 10:17 AM`.

use std::time::SystemTime;

use chrono::{DateTime, Datelike, Month, NaiveDate, NaiveTime, TimeDelta, TimeZone, Utc};

/// A client gives the time in the zone of its machine, which is ours, whether it names it or not.
pub(super) fn find<Zone: TimeZone>(message: &str, now: &DateTime<Zone>) -> Option<SystemTime> {
    let message = message.to_lowercase();
    let (_, time) =
        message.split_once("resets ").or_else(|| message.split_once("try again at "))?;
    if time.contains("(utc)") {
        in_zone(time, &now.with_timezone(&Utc))
    } else {
        in_zone(time, now)
    }
}

fn in_zone<Zone: TimeZone>(text: &str, now: &DateTime<Zone>) -> Option<SystemTime> {
    let text = text.replace(" am", "am").replace(" pm", "pm");
    let words: Vec<_> = text.split([' ', ',', '.']).filter(|word| !word.is_empty()).collect();
    let (position, time) =
        words.iter().enumerate().find_map(|(at, word)| Some((at, time_of_day(word)?)))?;
    let today = now.date_naive();
    let days = match words[..position] {
        [] | ["at"] => [Some(today), today.succ_opt()],
        [month, day, ref rest @ ..] => {
            let month = month.parse::<Month>().ok()?.number_from_month();
            let day = day.trim_end_matches(char::is_alphabetic).parse().ok()?;
            let years = rest
                .first()
                .and_then(|it| it.parse().ok())
                .map_or([today.year(), today.year() + 1], |year| [year; 2]);
            years.map(|year| NaiveDate::from_ymd_opt(year, month, day))
        }
        _ => return None,
    };
    // The time is rounded. One that has only just passed does not mean tomorrow.
    let mut times = days
        .into_iter()
        .filter_map(|day| day?.and_time(time).and_local_timezone(now.timezone()).latest());
    let next = times.find(|time| *time > now.clone() - TimeDelta::hours(1))?;
    (next > *now).then(|| next.into())
}

fn time_of_day(word: &str) -> Option<NaiveTime> {
    let (clock, half) = word.split_at_checked(word.len().checked_sub(2)?)?;
    let minutes = if clock.contains(':') { "" } else { ":00" };
    NaiveTime::parse_from_str(&format!("{clock}{minutes}{half}"), "%I:%M%p").ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_time_that_fits_the_words_is_found() {
        let now = DateTime::parse_from_rfc3339("2026-12-31T09:30:20+01:00").unwrap();
        for (words, expected) in [
            ("resets 10:17am (Europe/Oslo)", Some("2026-12-31T10:17:00+01:00")),
            ("resets 4pm (UTC)", Some("2026-12-31T16:00:00Z")),
            ("resets 2am", Some("2027-01-01T02:00:00+01:00")),
            ("resets Jan 3, 2027, 7:37pm (Europe/Oslo)", Some("2027-01-03T19:37:00+01:00")),
            ("resets Jan 3 at 7pm", Some("2027-01-03T19:00:00+01:00")),
            ("or try again at 10:17 AM.", Some("2026-12-31T10:17:00+01:00")),
            ("try again at Jan 2nd, 2027 1:05 PM.", Some("2027-01-02T13:05:00+01:00")),
            ("resets 9:30am", None),
            ("Try again later.", None),
        ] {
            let expected = expected.map(|time| DateTime::parse_from_rfc3339(time).unwrap().into());
            assert_eq!(find(words, &now), expected, "{words}");
        }
    }
}
