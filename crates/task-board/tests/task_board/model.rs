//! Random operations, against a board kept in memory.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use task_board::{
    Authority, Board, Edit, Error, NewTask, Next, PlanSource, Priority, Repair, Status, TaskId,
};
use team_store::{AgentId, Timestamp};

use crate::{Demo, seeded, the};

type Id = u8;

#[derive(Clone, Debug)]
enum Operation {
    Add(Id, Priority, Vec<Id>),
    Update {
        id: Id,
        after: Vec<Id>,
        not_after: Vec<Id>,
    },
    Claim {
        id: Id,
        agent: Id,
        force: bool,
    },
    ClaimNext(Id),
    Complete {
        id: Id,
        agent: Option<Id>,
        result: Option<u8>,
    },
    Fail(Id, Option<Id>),
    Retry(Id),
    /// Tasks that each wait for some others, of the plan or of the board. Only new ones are imported.
    Import(BTreeMap<Id, Vec<Id>>),
    Release(Id),
    Delete(Id),
}

#[derive(Clone, Debug, PartialEq)]
struct Item {
    status: Status,
    priority: Priority,
    owner: Option<Id>,
    waits_for: BTreeSet<Id>,
    /// Every dependency, completed or not.
    inputs: BTreeSet<Id>,
    has_failed: bool,
    /// It was claimed by force while it waited, and has waited ever since.
    is_forced: bool,
    result: Option<u8>,
    /// Taken from the board, because an import chooses these itself.
    created: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Model(BTreeMap<Id, Item>);

impl Model {
    /// The board after an operation, or `None` if that must be refused.
    fn after(mut self, operation: &Operation) -> Option<Self> {
        match *operation {
            Operation::Add(id, priority, ref after) => {
                let waits_for = self.unfinished(after)?;
                let item = Item {
                    waits_for,
                    inputs: after.iter().copied().collect(),
                    ..Item::new(priority)
                };
                self.0.insert(id, item).is_none().then_some(())?;
            }
            Operation::Update { id, ref after, ref not_after } => {
                self.unfinished(not_after).filter(|_| !after.contains(&id))?;
                let more = self.unfinished(after)?;
                let Item { waits_for, inputs, status, is_forced, .. } = self.0.get_mut(&id)?;
                (*status != Status::Completed || more.is_subset(waits_for)).then_some(())?;
                waits_for.retain(|other| !not_after.contains(other));
                *is_forced &= !waits_for.is_empty();
                waits_for.extend(more);
                inputs.retain(|other| !not_after.contains(other));
                inputs.extend(after);
            }
            Operation::Claim { id, agent, force } => {
                let item = self.0.get_mut(&id).filter(|item| item.status == Status::Pending)?;
                (force || item.waits_for.is_empty()).then_some(())?;
                item.is_forced = !item.waits_for.is_empty();
                (item.status, item.owner) = (Status::InProgress, Some(agent));
            }
            Operation::ClaimNext(agent) => {
                let ready = self.0.iter().filter(|(_, item)| item.is_ready());
                let (_, &id) = ready.map(|(id, item)| ((item.priority, item.created), id)).min()?;
                return self.after(&Operation::Claim { id, agent, force: false });
            }
            Operation::Complete { id, agent, result } => {
                let item = self.0.get_mut(&id)?;
                let allowed = agent.is_none() || (agent == item.owner && !item.has_failed);
                if item.status == Status::Completed {
                    let is_first = item.result.is_none() && allowed;
                    (result.is_none() || result == item.result || is_first).then_some(())?;
                } else {
                    let is_free = item.waits_for.is_empty() || item.is_forced || agent.is_none();
                    (allowed && is_free).then_some(())?;
                    item.is_forced = !item.waits_for.is_empty();
                }
                (item.status, item.has_failed) = (Status::Completed, false);
                item.result = item.result.or(result.filter(|_| allowed));
                for item in self.0.values_mut() {
                    item.waits_for.remove(&id);
                    item.is_forced &= !item.waits_for.is_empty();
                }
            }
            Operation::Fail(id, agent) => {
                let item = self.0.get_mut(&id).filter(|item| item.status != Status::Completed)?;
                (agent.is_none() || agent == item.owner).then_some(())?;
                (item.status, item.has_failed) = (Status::InProgress, true);
            }
            Operation::Retry(id) => {
                let item = self.0.get_mut(&id).filter(|item| item.has_failed)?;
                (item.status, item.owner, item.has_failed) = (Status::Pending, None, false);
            }
            Operation::Import(ref plan) => {
                let new = Vec::from_iter(plan.iter().filter(|(id, _)| !self.0.contains_key(id)));
                self.0.extend(new.iter().map(|(id, _)| (**id, Item::new(Priority::Normal))));
                for (id, after) in new {
                    let waits_for = self.unfinished(after)?;
                    let item = self.0.get_mut(id)?;
                    (item.waits_for, item.inputs) = (waits_for, after.iter().copied().collect());
                }
            }
            Operation::Release(id) => {
                let is_claimed =
                    |item: &&mut Item| item.status == Status::InProgress && !item.has_failed;
                let item = self.0.get_mut(&id).filter(is_claimed)?;
                (item.status, item.owner) = (Status::Pending, None);
            }
            Operation::Delete(id) => {
                self.0.remove(&id).filter(|_| self.dependents(id).is_empty())?;
            }
        }
        self.is_acyclic().then_some(self)
    }

    /// Those of `ids` that are not completed, if all exist.
    fn unfinished(&self, ids: &[Id]) -> Option<BTreeSet<Id>> {
        let open = ids.iter().copied().filter(|id| self.0[id].status != Status::Completed);
        ids.iter().all(|id| self.0.contains_key(id)).then(|| open.collect())
    }

    fn dependents(&self, id: Id) -> Vec<Id> {
        self.0.iter().filter(|(_, item)| item.waits_for.contains(&id)).map(|(id, _)| *id).collect()
    }

    fn is_acyclic(&self) -> bool {
        let mut sorted = BTreeSet::new();
        for _ in &self.0 {
            let free = self.0.iter().filter(|(_, item)| item.waits_for.is_subset(&sorted));
            sorted = free.map(|(id, _)| *id).collect();
        }
        sorted.len() == self.0.len()
    }
}

impl Item {
    fn new(priority: Priority) -> Self {
        let (waits_for, inputs) = Default::default();
        let status = Status::Pending;
        Self {
            status,
            priority,
            owner: None,
            waits_for,
            inputs,
            has_failed: false,
            is_forced: false,
            result: None,
            created: None,
        }
    }

    fn is_ready(&self) -> bool {
        self.status == Status::Pending && self.waits_for.is_empty()
    }
}

/// Returns whether the board accepted the operation.
fn perform(board: Board<'_>, operation: &Operation) -> bool {
    let task = |id: &Id| the::<TaskId>(&id.to_string());
    let tasks = |ids: &[Id]| ids.iter().map(task).collect::<Vec<_>>();
    let by = |id: &Id| the::<AgentId>(&id.to_string());
    let authority =
        |id: &Option<Id>| id.as_ref().map(by).map_or(Authority::Force, Authority::Owner);
    let result = match operation {
        Operation::Add(id, priority, after) => {
            let new = NewTask::titled("t").id(task(id)).priority(*priority).after(tasks(after));
            board.add(new).map(drop)
        }
        Operation::Update { id, after, not_after } => {
            let edit = Edit { after: tasks(after), not_after: tasks(not_after), ..Edit::default() };
            board.update(&task(id), edit).map(drop)
        }
        Operation::Claim { id, agent, force: false } => {
            board.claim(&task(id), &by(agent)).map(drop)
        }
        Operation::Claim { id, agent, .. } => board.force_claim(&task(id), &by(agent)).map(drop),
        Operation::ClaimNext(agent) => {
            return matches!(board.claim_next(&by(agent)).unwrap().next, Next::Claimed(_));
        }
        Operation::Complete { id, agent, result } => {
            let result = result.map(|number| number.to_string());
            board.complete(&task(id), &authority(agent), result.as_deref()).map(drop)
        }
        Operation::Fail(id, agent) => board.fail(&task(id), &authority(agent), "why").map(drop),
        Operation::Retry(id) => board.retry(&[task(id)], &Default::default()).map(drop),
        Operation::Import(plan) => {
            let new = plan.iter().filter(|(id, _)| board.get(&task(id)).is_err());
            let entry = |(id, after)| serde_json::json!({"id": id, "title": id, "after": after});
            let json = serde_json::Value::from_iter(new.map(entry)).to_string();
            PlanSource::from_text("plan", &json).map_or(Ok(()), |plan| board.import(plan).map(drop))
        }
        Operation::Release(id) => board.release(&task(id), &Authority::Force).map(drop),
        Operation::Delete(id) => board.delete(&task(id), &Authority::Force).map(drop),
    };
    assert!(matches!(result, Ok(()) | Err(Error::Refused(_))), "{result:?}");
    result.is_ok()
}

fn assert_agree(board: Board<'_>, model: &mut Model) {
    let number = |id: &TaskId| id.as_str().parse::<Id>().unwrap();
    let mut stored = Model::default();
    for card in board.list().unwrap().cards {
        let (id, task) = (number(&card.task.id), &card.task);
        assert_eq!(card.is_ready(), model.0[&id].is_ready());
        if task.status != Status::Completed {
            let mut blocks: Vec<_> = task.blocks.iter().map(number).collect();
            blocks.sort_unstable();
            assert_eq!(blocks, model.dependents(id));
        }
        let briefing = board.briefing(&task.id).unwrap();
        let item = Item {
            status: task.status,
            priority: task.priority,
            owner: task.agent().map(|owner| owner.parse().unwrap()),
            waits_for: task.dependencies.iter().map(number).collect(),
            inputs: model.0[&id].inputs.clone(),
            has_failed: task.has_failed(),
            is_forced: task.warning.is_some(),
            result: briefing.card.result.map(|text| text.parse().unwrap()),
            created: Some(task.created_at),
        };
        // An input that is deleted is forgotten, unless its id is used again and completed.
        let is_given = |input: &&Id| {
            let is_completed = model.0.get(input).is_some_and(|it| it.status == Status::Completed);
            is_completed || item.waits_for.contains(input)
        };
        let expected =
            item.inputs.iter().filter(is_given).map(|input| (*input, model.0[input].result));
        let given = briefing
            .inputs
            .iter()
            .map(|it| (number(&it.id), it.result.as_ref().map(|text| text.parse().unwrap())));
        assert_eq!(BTreeSet::from_iter(given), expected.collect());
        model.0.entry(id).and_modify(|it| it.created = item.created);
        stored.0.insert(id, item);
    }
    assert!(stored.is_acyclic());
    assert_eq!(stored, *model);
    assert_eq!(board.check().unwrap(), Repair::default());
}

fn operation() -> impl Strategy<Value = Operation> {
    let (id, agent) = (|| 0..7_u8, || 0..2_u8);
    let some = || prop::collection::vec(id(), 0..3);
    let priority = prop::sample::select(&[Priority::High, Priority::Normal, Priority::Low][..]);
    prop_oneof![
        6 => (id(), priority, some()).prop_map(|(id, urgency, after)| Operation::Add(id, urgency, after)),
        6 => (id(), some(), some())
            .prop_map(|(id, after, not_after)| Operation::Update { id, after, not_after }),
        2 => (id(), agent(), any::<bool>())
            .prop_map(|(id, agent, force)| Operation::Claim { id, agent, force }),
        1 => agent().prop_map(Operation::ClaimNext),
        3 => (id(), prop::option::of(agent()), any::<Option<u8>>())
            .prop_map(|(id, agent, result)| Operation::Complete { id, agent, result }),
        2 => (id(), prop::option::of(agent())).prop_map(|(id, by)| Operation::Fail(id, by)),
        2 => id().prop_map(Operation::Retry),
        2 => prop::collection::btree_map(id(), some(), 1..4).prop_map(Operation::Import),
        1 => id().prop_map(Operation::Release),
        2 => id().prop_map(Operation::Delete),
    ]
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_board_behaves_like_its_model(operations in prop::collection::vec(operation(), 20..80)) {
        let (demo, mut model) = (Demo::new(), Model::default());
        for operation in &operations {
            let before = demo.files();
            let expected = model.clone().after(operation);
            prop_assert_eq!(perform(demo.board(), operation), expected.is_some(), "{:?}", operation);
            match expected {
                Some(next) => model = next,
                None => prop_assert_eq!(demo.files(), before),
            }
            assert_agree(demo.board(), &mut model);
        }
    }
}
