//! Cuts each change short at every point where a kill or a power loss could, and looks at what is left.

use std::collections::BTreeMap;
use std::time::UNIX_EPOCH;

use state_file::Fenced;
use team_store::Timestamp;
use team_store::record::WRITER;

use crate::folder::Folder;
use crate::notes::Notes;
use crate::writes::{Step, Writes};
use crate::{Authority, Edit, Error, NewTask, PlanSource, Repair, Task, TaskId};
use crate::{editing, importing, progress, repair};

type Operation = fn(Folder<'_>) -> Result<Writes, Error>;

fn id(text: &str) -> TaskId {
    text.parse().unwrap()
}

fn ids(words: &str) -> Vec<TaskId> {
    words.split_whitespace().map(id).collect()
}

fn writer() -> Fenced<'static> {
    WRITER.create_parents(0o777).fenced(None)
}

fn now() -> Timestamp {
    UNIX_EPOCH.into()
}

fn add(folder: Folder<'_>, name: &str, after: &str) -> Result<Writes, Error> {
    Ok(editing::add(folder, NewTask::titled(name).id(id(name)).after(ids(after)), now())?.0)
}

fn complete_a(folder: Folder<'_>) -> Result<Writes, Error> {
    Ok(progress::complete(folder, folder.find(&id("a"))?, &Authority::Force, Some("done"), now())?
        .0)
}

/// Runs `work` on a fresh board, and returns the tasks that it leaves.
fn on_board(work: impl FnOnce(Folder<'_>)) -> Vec<Task> {
    let dir = tempfile::tempdir().unwrap();
    let folder = Folder { dir: dir.path(), warnings: None };
    for (name, after) in [("a", ""), ("b", ""), ("c", "a"), ("d", "a"), ("e", "a b"), ("f", "")] {
        add(folder, name, after).unwrap().apply(folder, writer()).unwrap();
    }
    work(folder);
    folder.list().unwrap().tasks().cloned().collect()
}

/// The number of ways in which a step can be left undone or partly done.
fn cuts(step: &Step) -> usize {
    match step {
        Step::Replace(files) => (1 << files.len()) - 1,
        Step::Create(..) | Step::Remove(_) => 1,
        Step::Sync(_) | Step::Discard(_) => 0,
    }
}

/// The steps before `at`, and those writes of that step whose bit is set in `landed`.
fn cut(mut writes: Writes, at: usize, landed: usize) -> Writes {
    let steps = &mut writes.steps;
    if let Some(Step::Replace(files)) = steps.split_off(at).into_iter().next() {
        let files = files.into_iter().enumerate().filter(|(bit, _)| landed >> bit & 1 == 1);
        steps.push(Step::Replace(files.map(|(_, file)| file).collect()));
    }
    writes
}

fn readiness(folder: Folder<'_>) -> BTreeMap<TaskId, (bool, Vec<TaskId>)> {
    let cards = folder.list().unwrap().cards.into_iter();
    cards.map(|card| (card.task.id, (card.task.completed_at.is_some(), card.waiting_for))).collect()
}

fn assert_no_dependent_is_unindexed(folder: Folder<'_>) {
    for task in folder.list().unwrap().tasks() {
        for dependency in &task.dependencies {
            assert!(folder.find(dependency).unwrap().blocks.contains(&task.id), "{task:?}");
        }
    }
}

fn assert_completed_tasks_have_their_results(folder: Folder<'_>) {
    for task in folder.list().unwrap().tasks() {
        let notes = Notes::read(folder, task).unwrap();
        assert_eq!(notes.result(task), task.is_completed().then_some("done"));
    }
}

/// Checks every cut of an operation, and returns how many there were.
fn interrupt_everywhere(operation: Operation) -> usize {
    let (mut shape, mut ready_before, mut ready_after) = Default::default();
    let before = on_board(|folder| ready_before = readiness(folder));
    let after = on_board(|folder| {
        let writes = operation(folder).unwrap();
        shape = Vec::from_iter(writes.steps.iter().map(cuts));
        writes.apply(folder, writer()).unwrap();
        ready_after = readiness(folder);
    });
    assert_ne!(ready_before, ready_after);

    let points = shape.iter().enumerate().flat_map(|(at, &n)| (0..n).map(move |it| (at, it)));
    for (at, landed) in points.clone() {
        let interrupt = |folder: Folder<'_>| {
            cut(operation(folder).unwrap(), at, landed).apply(folder, writer()).unwrap();
            let ready = readiness(folder);
            assert!(ready == ready_before || ready == ready_after, "{at}/{landed}: {ready:?}");
            assert_no_dependent_is_unindexed(folder);
            assert_completed_tasks_have_their_results(folder);
        };
        let repair = |folder: Folder<'_>| repair::repair(folder, &folder.list().unwrap()).unwrap();

        let repaired = on_board(|folder| {
            interrupt(folder);
            repair(folder).0.apply(folder, writer()).unwrap();
            assert_eq!(repair(folder).1, Repair::default());
        });
        assert!(repaired == before || repaired == after, "{at}/{landed}: {repaired:?}");

        let repeated = on_board(|folder| {
            interrupt(folder);
            operation(folder).unwrap().apply(folder, writer()).unwrap();
        });
        assert_eq!(repeated, after, "{at}/{landed}");
    }
    points.count()
}

#[test]
fn an_add_can_stop_anywhere() {
    assert_eq!(interrupt_everywhere(|folder| add(folder, "new", "a b f")), 1 + 7 + 1);
}

#[test]
fn an_update_can_stop_anywhere() {
    let rewire: Operation = |folder| {
        let edit = Edit { after: ids("c f"), not_after: ids("a b"), ..Edit::default() };
        Ok(editing::update(folder, &id("e"), edit, now())?.0)
    };
    assert_eq!(interrupt_everywhere(rewire), 1 + 3 + 1 + 3);
}

#[test]
fn a_completion_can_stop_anywhere() {
    assert_eq!(interrupt_everywhere(complete_a), 1 + 1 + 7);
}

#[test]
fn a_delete_can_stop_anywhere() {
    assert_eq!(
        interrupt_everywhere(|folder| Ok(editing::delete(folder, &id("e"), &Authority::Force)?.0)),
        1 + 3
    );
}

#[test]
fn a_repeated_delete_spares_a_task_whose_id_starts_alike() {
    let left = on_board(|folder| {
        add(folder, "e2", "").unwrap().apply(folder, writer()).unwrap();
        let delete = || editing::delete(folder, &id("e"), &Authority::Force).unwrap().0;
        cut(delete(), 1, 0).apply(folder, writer()).unwrap();
        delete().apply(folder, writer()).unwrap();
    });
    assert!(left.iter().any(|task| task.id == id("e2")));
}

#[test]
fn an_import_that_stops_anywhere_is_made_whole_or_has_not_begun() {
    let plan = "- [ ] x: X (after: a, y)\n- [ ] y: Y (after: b)\n- [ ] f: f (after: x)";
    let source = PlanSource::from_text("plan", plan).unwrap();
    let import = |folder: Folder<'_>| importing::import(folder, source.clone(), now()).unwrap().0;
    let mut shape = Vec::new();
    let before = on_board(|folder| shape = Vec::from_iter(import(folder).steps.iter().map(cuts)));
    let after = on_board(|folder| import(folder).apply(folder, writer()).unwrap());
    // The journal, three notes, three tasks that exist, two new ones, the queue's removal, which
    // needs no cut, and the journal's.
    assert_eq!(shape, [1, 7, 7, 3, 0, 1]);

    for (at, landed) in shape.iter().enumerate().flat_map(|(at, &n)| (0..n).map(move |it| (at, it)))
    {
        let left = on_board(|folder| {
            cut(import(folder), at, landed).apply(folder, writer()).unwrap();
            importing::resume(folder).unwrap().apply(folder, writer()).unwrap();
            assert!(!importing::is_unfinished(folder).unwrap());
        });
        assert_eq!(&left, if at == 0 { &before } else { &after }, "{at}/{landed}");
    }
}
