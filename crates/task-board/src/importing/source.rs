//! Reading a plan from where it is kept.

use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_formats::Client;
use plan_parser::{MAX_BYTES, Order, Plan};
use state_file::{Env, Name, Reader};
use team_store::files::some_of;
use until::Until;

use crate::Error;

/// Claude Code writes a new task in place, so one that does not parse gets this long to be finished.
const TIME_TO_WRITE: Duration = Duration::from_millis(300);

/// A plan that has been read for [`Board::import`](crate::Board::import).
///
/// ```
/// let plan = task_board::PlanSource::from_text("stdin", "1. Build it\n2. Test it")?;
/// # Ok::<(), task_board::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PlanSource {
    /// What tells its tasks from those of other plans.
    pub(super) name: String,
    pub(super) known_by: KnownBy,
    pub(super) plan: Plan,
    pub(super) order: Order,
}

/// How sure it is that two plans of one name are the same plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum KnownBy {
    Path,
    Heading,
    Nothing,
}

impl PlanSource {
    /// The size of the largest plan that is read.
    pub const MAX_BYTES: usize = MAX_BYTES;

    /// Reads a file of Markdown or JSON, or a folder of Backlog.md files. The plan is known by its
    /// path below `worktree`, so that it is the same plan in every worktree.
    ///
    /// # Errors
    /// If it cannot be read, or is unclear. The error names the line.
    pub fn read(path: &Path, worktree: &Path) -> Result<Self, Error> {
        let shown = path.display().to_string();
        let Ok(mut real) = path.canonicalize() else {
            return Err(unreadable(path, "there is no such file"));
        };
        let plan = if real.is_dir() {
            // Backlog.md moves old tasks from `backlog/tasks` to `backlog/completed`.
            if real.join("tasks").is_dir() {
                real.push("tasks");
            }
            let mut files = read_files(&real, "md")?;
            if real.ends_with("tasks") {
                files.extend(read_files(&real.with_file_name("completed"), "md")?);
            }
            Plan::parse_folder(&shown, &files)?
        } else {
            Plan::parse(&shown, &Reader::up_to(MAX_BYTES).text(path)?.unwrap_or_default())?
        };
        let worktree = worktree.canonicalize().unwrap_or(worktree.to_owned());
        Ok(Self::at(real.strip_prefix(worktree).unwrap_or(&real), plan))
    }

    /// Reads a plan that has no path, and so is known by `name` and its first heading.
    ///
    /// # Errors
    /// If it is unclear.
    pub fn from_text(name: &str, text: &str) -> Result<Self, Error> {
        let plan = Plan::parse(name, text)?;
        let (name, known_by) = match &plan.title {
            Some(title) => {
                (format!("{name}: {}", state_file::shorten(title, 200)), KnownBy::Heading)
            }
            None => (name.to_owned(), KnownBy::Nothing),
        };
        Ok(Self { name, known_by, plan, order: Order::Auto })
    }

    /// Claude Code's own task list: `list`, else `$CLAUDE_CODE_TASK_LIST_ID`, else that of the
    /// present session if it has one, else the only one there is.
    ///
    /// # Errors
    /// If there is no such list, or if a task in it cannot be read.
    pub fn from_claude(env: &Env, list: Option<&str>) -> Result<Self, Error> {
        let dir = find_claude_list(env, list)?;
        let read = || -> Result<Plan, Error> {
            let files = read_files(&dir, "json")?;
            Ok(Plan::parse_folder(&dir.display().to_string(), &files)?)
        };
        let plan = Until::after(TIME_TO_WRITE).retry(|| Ok::<_, Error>(read().ok()))?;
        Ok(Self::at(&dir, plan.or_else(|_| read())?))
    }

    /// Chooses the order that its tasks get.
    #[must_use]
    pub fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    fn at(path: &Path, plan: Plan) -> Self {
        Self { name: path.display().to_string(), known_by: KnownBy::Path, plan, order: Order::Auto }
    }
}

/// The name and the text of each task's file, with `task-10` after `task-9`.
fn read_files(dir: &Path, extension: &str) -> Result<Vec<(String, String)>, Error> {
    let mut names = Vec::from_iter(
        state_file::list_dir(dir)?.iter().map(|it| it.file_name().to_string_lossy().into_owned()),
    );
    names.retain(|name| {
        let is_aside = name.starts_with('.') || name.eq_ignore_ascii_case("readme.md");
        !is_aside && Path::new(name).extension().is_some_and(|it| it == extension)
    });
    names.sort_by_cached_key(|name| {
        Vec::from_iter(
            name.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse::<u64>().ok()),
        )
    });
    let mut files = Vec::new();
    let mut bytes = 0;
    for path in names.iter().map(|name| dir.join(name)) {
        let Some(text) = Reader::record().text(&path)? else { continue };
        bytes += text.len();
        if bytes > MAX_BYTES {
            return Err(unreadable(dir, "its files are over the limit of 8 MiB"));
        }
        files.push((path.display().to_string(), text));
    }
    Ok(files)
}

fn find_claude_list(env: &Env, list: Option<&str>) -> Result<PathBuf, Error> {
    let no_home = || unreadable("Claude Code's tasks".as_ref(), "set HOME or CLAUDE_CONFIG_DIR");
    let lists = Client::ClaudeCode.config_dir(env).ok_or_else(no_home)?.join("tasks");
    let folders = state_file::list_dir(&lists)?.into_iter().filter(|entry| entry.path().is_dir());
    let names: Vec<_> = folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();

    let named = list.map(str::to_owned).or_else(|| env.text("CLAUDE_CODE_TASK_LIST_ID"));
    let of_session = || agents::session_id(env).filter(|id| names.contains(id));
    let problem = match (named.or_else(of_session), names.as_slice()) {
        (Some(name), _) if names.contains(&name) => return Ok(lists.join(Name::parse(name)?)),
        (None, [only]) => return Ok(lists.join(only)),
        (_, []) => "Claude Code has no task list there".to_owned(),
        (Some(name), _) => format!("there is no list {name}, but there is {}", some_of(&names)),
        (None, _) => format!("name one of these lists: {}", some_of(&names)),
    };
    Err(unreadable(&lists, &problem))
}

fn unreadable(path: &Path, problem: &str) -> Error {
    Error::unreadable_plan(path.display(), problem)
}
