use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use locks::Lock;
use task_board::Board;
use team_mail::{Draft, Filter, Inbox, NewQuestion, Questions};
use team_store::{Cancel, ErrorKind, Store, Team, Until};

use crate::{Demo, the};

type Wait = fn(&Team, &Until) -> Option<ErrorKind>;

const WAITS: [Wait; 4] = [
    |team, until| Board::of(team).wait_for_next(&the("ann"), until).err().map(|error| error.kind()),
    |team, until| Board::of(team).wait_for(&[], until).err().map(|error| error.kind()),
    |team, until| {
        Inbox::of(team, &the("ann")).wait(Filter::unread(), until).err().map(|error| error.kind())
    },
    |team, until| Questions::of(team).wait(&the("q"), until).err().map(|error| error.kind()),
];

/// The demo's team, without its limit on locks.
fn patient(demo: &Demo) -> Team {
    Store::at(demo.root.path()).only_team().unwrap()
}

#[test]
fn a_wait_that_is_cancelled_behind_a_lock_takes_nothing() {
    let demo = Demo::new();
    demo.add("a", "");
    team_mail::send(&demo.team, &the("ann"), Draft::new(&the("bob"), "hi")).unwrap();
    let (team, before) = (patient(&demo), demo.files());
    let hold = |file| Lock::fcntl(demo.path(file)).try_acquire().unwrap().unwrap();
    let held = ["tasks/demo/.lock", "teams/demo/.lock"].map(hold);

    for wait in WAITS {
        let cancel = Cancel::new();
        let (started, has_started) = mpsc::channel();
        thread::scope(|scope| {
            let waiter = scope.spawn(|| {
                started.send(()).unwrap();
                wait(&team, &Until::forever().or_cancelled(&cancel))
            });
            has_started.recv().unwrap();
            assert!(wait(&team, &Until::after(Duration::ZERO)).is_none());
            cancel.cancel();
            assert!(matches!(waiter.join().unwrap(), Some(ErrorKind::Cancelled)));
        });
    }
    drop(held);
    assert_eq!(demo.files(), before);
}

#[test]
fn a_change_that_is_cancelled_writes_nothing() {
    let demo = Demo::new();
    demo.add("a", "");
    let (cancel, before) = (Cancel::new(), demo.files());
    cancel.cancel();
    let team = demo.team.until(&Until::forever().or_cancelled(&cancel));
    let error = Board::of(&team).claim(&the("a"), &the("ann")).unwrap_err();
    assert_eq!((error.kind(), demo.files()), (ErrorKind::Cancelled, before));
}

#[test]
fn a_reply_that_was_cut_short_is_finished_by_repeating_it() {
    let demo = Demo::new();
    let questions = Questions::of(&demo.team);
    let id = questions.ask(&the("lead"), NewQuestion::new(&the("ann"), "Go?")).unwrap().id;
    let reply = || questions.reply(&id, &the("lead"), team_mail::Answer::saying("yes"));
    demo.write("teams/demo/inboxes/ann.json", "{");
    reply().unwrap_err();
    assert_eq!(questions.wait(&id, &Until::forever()).unwrap().unwrap().answer.text, "yes");

    demo.write("teams/demo/inboxes/ann.json", "[]");
    (0..2).for_each(|_| drop(reply().unwrap()));
    let mail = Inbox::of(&demo.team, &the("ann")).peek(Filter::all()).unwrap().messages;
    assert_eq!(Vec::from_iter(mail.iter().map(|it| it.reply_to())), [Some(id)]);
}

#[test]
fn a_writer_that_waits_keeps_later_readers_out() {
    let demo = Demo::new();
    let team = patient(&demo);
    let first_reader = Lock::fcntl(demo.path("tasks/demo/.lock")).shared().try_acquire().unwrap();
    thread::scope(|scope| {
        let add =
            || Board::of(&team.until(&Until::forever())).add(task_board::NewTask::titled("t"));
        let writer = scope.spawn(add);
        while !Lock::directory(demo.path("tasks/demo")).shared().is_held().unwrap() {
            thread::yield_now();
        }
        let later_reader =
            scope.spawn(|| Board::of(&team.until(&Until::forever())).list().unwrap());
        // Time in which a reader that was let in would be done.
        thread::sleep(Duration::from_millis(50));
        drop(first_reader);
        writer.join().unwrap().unwrap();
        assert_eq!(later_reader.join().unwrap().cards.len(), 1);
    });
}
