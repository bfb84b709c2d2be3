use std::fs;

use tmp_state::{Cache, Lookup, Until, Vacancy};

use crate::{HOUR, ONCE, make_old, scratch, winners};

fn miss(cache: &Cache) -> Vacancy {
    match cache.get(&Until::after(ONCE)).unwrap() {
        Lookup::Miss(vacancy) => vacancy,
        Lookup::Hit(bytes) => panic!("a hit: {bytes:?}"),
    }
}

#[test]
fn one_caller_fills_a_new_or_expired_cache_and_the_rest_get_its_bytes() {
    let (dir, tmp) = scratch();
    let cache = tmp.cache("c", HOUR).unwrap();
    for round in 0..50_u8 {
        let filled = winners(|_| match cache.get(&Until::forever()).unwrap() {
            Lookup::Miss(vacancy) => vacancy.fill(&[round]).is_ok(),
            Lookup::Hit(bytes) => bytes != [round],
        });
        assert_eq!(filled, 1);
        make_old(&dir.path().join("c"));
    }
}

#[test]
fn an_unfilled_vacancy_leaves_nothing_and_passes_to_the_next_caller() {
    let (dir, tmp) = scratch();
    let cache = tmp.cache("c", HOUR).unwrap();
    let vacancy = miss(&cache);
    assert!(cache.get(&Until::after(ONCE)).unwrap_err().is_timeout());
    drop(vacancy);
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);

    miss(&cache).fill(b"").unwrap();
    drop(miss(&cache));
}

#[test]
fn an_answer_computed_before_a_clear_is_not_kept() {
    let (dir, tmp) = scratch();
    let cache = tmp.cache("brief-a.cache", HOUR).unwrap();
    let vacancy = miss(&cache);
    assert_eq!(tmp.clear_caches("brief-*.cache").unwrap().removed.len(), 1);
    vacancy.fill(b"out of date").unwrap();
    assert!(!dir.path().join("brief-a.cache").exists());
}
