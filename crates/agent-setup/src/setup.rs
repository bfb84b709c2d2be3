use std::fmt;
use std::path::{Path, PathBuf};

use agent_formats::Client;
use repo_context::Repo;
use serde::Serialize;
use state_file::Env;
use team_store::{Member, NewTeam, Store, TeamName};

use crate::edit::Plan;
use crate::program::{self, Program};
use crate::{CommitGuard, Error, claude, codex};

/// The leader of a team that is made here. An agent started with `SIDEWIRE_AGENT=lead` becomes it.
const LEADER: &str = "lead";

/// The whole set-up of a project: its folder, its team, the clients' hooks and the commit guard.
///
/// ```
/// use agent_setup::{Client, Setup};
/// use repo_context::{Env, Repo};
///
/// let project = tempfile::tempdir()?;
/// let env = Env::from_iter([("HOME", project.path().join("home"))]);
/// let repo = Repo::find(&env, project.path())?;
/// let setup = Setup::new(&env, &repo, "/usr/bin/sidewire".as_ref()).client(Client::ClaudeCode);
///
/// assert!(!setup.apply()?.changes.is_empty());
/// assert!(setup.apply()?.changes.is_empty());
/// setup.undo()?;
/// assert!(!project.path().join(".claude").exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Setup {
    pub(crate) env: Env,
    pub(crate) repo: Repo,
    pub(crate) program: Program,
    clients: Vec<Client>,
    team: Option<String>,
    is_dry_run: bool,
}

/// What a set-up, or its undoing, has done.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The project's team. `None` after undoing.
    pub team: Option<String>,
    /// The clients that it was for.
    pub clients: Vec<Client>,
    /// Each change, made or, in a dry run, left unmade.
    pub changes: Vec<Change>,
    /// What is left for the person, as sentences.
    pub left_to_do: Vec<String>,
    /// Whether nothing was really changed.
    pub dry_run: bool,
}

/// One change. Displays as `added the status line to PATH`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Whether something was taken out, rather than put in.
    pub removed: bool,
    /// What it is, as in `the status line`.
    pub what: String,
    /// The file or folder that has it, or had it.
    pub path: String,
}

impl Setup {
    /// The set-up of `repo`, whose hooks will run `program`: the absolute path of `sidewire`.
    pub fn new(env: &Env, repo: &Repo, program: &Path) -> Self {
        Self {
            env: env.clone(),
            repo: repo.clone(),
            program: Program::new(env, program),
            clients: Vec::new(),
            team: None,
            is_dry_run: false,
        }
    }

    /// Adds a client. With none, it is for every client that is on `PATH` or has a settings folder.
    pub fn client(mut self, client: Client) -> Self {
        self.clients.push(client);
        self
    }

    /// Names the project's team, which is made if need be. By default it is the one that the
    /// project was set up with, else its only one, else a new one.
    pub fn team(mut self, name: Option<&str>) -> Self {
        self.team = name.map(str::to_owned);
        self
    }

    /// Sets whether to only say what would change.
    pub fn dry_run(mut self, is_dry_run: bool) -> Self {
        self.is_dry_run = is_dry_run;
        self
    }

    /// Makes what is missing of the set-up.
    ///
    /// # Errors
    ///
    /// Before anything is changed, if the program is not named `sidewire`, a settings file cannot be
    /// understood or there are several teams to choose from. Later, if a file cannot be written; it
    /// can then be repeated or undone.
    pub fn apply(&self) -> Result<Summary, Error> {
        if !self.program.path().ends_with("sidewire") {
            return Err(Error::Renamed(self.program.path().to_owned()));
        }
        let mut summary = Summary { dry_run: self.is_dry_run, ..Summary::default() };
        summary.clients = self.chosen_clients(|client| self.is_installed(client));
        let store = Store::try_of_repo(&self.env, &Repo::find(&self.env, self.repo.root())?)?;
        let store = if self.is_dry_run { store } else { store.adopted() };
        let team = self.choose_team(&store)?;
        let is_new_team = !store.teams()?.iter().any(|it| *it.name() == team);
        if !self.repo.is_initialized() {
            summary.changes.push(Change::added("the project's settings", &self.repo.state_dir()));
        }
        if is_new_team {
            summary.changes.push(Change::added(format!("team {team}"), store.root()));
        } else if self.repo.team()?.as_deref() != Some(team.as_str()) {
            let what = format!("the choice of team {team}");
            summary.changes.push(Change::added(what, &self.repo.state_dir()));
        }
        let is_project_new = !summary.changes.is_empty();

        let mut plans = Vec::new();
        for &client in &summary.clients.clone() {
            match client {
                Client::Codex => plans.extend(codex::install(self, &mut summary)?),
                _ => plans.push(claude::install(self, &mut summary)?),
            }
        }
        summary.changes.extend(plans.iter().flat_map(Plan::changes));
        if !self.is_dry_run {
            if is_project_new {
                self.repo.initialize(Some(team.as_str()))?;
            }
            plans.into_iter().try_for_each(Plan::carry_out)?;
            // This adds to git's list of ignored files, which a plan may just have replaced.
            if is_new_team {
                create_team(&store, &team)?;
            }
            // Only `agents --all` needs this, and the first hook tries again and warns.
            let _ = agents::projects::remember(&self.env, &self.repo);
        }
        self.guard_commits(&mut summary);
        self.advise(&mut summary);
        Ok(Summary { team: Some(team.to_string()), ..summary })
    }

    /// Takes out what [`apply`](Self::apply) put in, and leaves the team and all other data. If
    /// clients were named, the other clients and the commit guard stay.
    ///
    /// # Errors
    ///
    /// If a file cannot be understood or written. It can then be repeated.
    pub fn undo(&self) -> Result<Summary, Error> {
        let mut summary = Summary { dry_run: self.is_dry_run, ..Summary::default() };
        let may_be_set_up = |client| receipt_of(&self.repo, client).try_exists().unwrap_or(true);
        summary.clients = self.chosen_clients(may_be_set_up);
        let mut plans = Vec::new();
        for &client in &summary.clients.clone() {
            match client {
                Client::Codex => plans.extend(codex::uninstall(self, &mut summary)?),
                _ => {
                    let receipt = receipt_of(&self.repo, client);
                    plans.push(Plan::undoing(self.repo.root(), receipt, &mut summary)?);
                }
            }
        }
        summary.changes.extend(plans.iter().flat_map(Plan::changes));
        if !self.is_dry_run {
            plans.into_iter().try_for_each(Plan::carry_out)?;
        }
        let guard = CommitGuard::of(&self.repo);
        if let Some(git_dir) = self.repo.common_git_dir().filter(|_| self.clients.is_empty()) {
            let was_there = if self.is_dry_run { guard.is_installed() } else { guard.uninstall() };
            match was_there {
                Ok(true) => summary.changes.push(Change::removed("the commit guard", git_dir)),
                Ok(false) => {}
                Err(error) => {
                    summary.left_to_do.push(format!("A commit guard may remain: {error}."));
                }
            }
        }
        Ok(summary)
    }

    fn chosen_clients(&self, is_found: impl Fn(Client) -> bool) -> Vec<Client> {
        let is_chosen = |client: &Client| match self.clients.as_slice() {
            [] => is_found(*client),
            named => named.contains(client),
        };
        Client::ALL.iter().copied().filter(is_chosen).collect()
    }

    fn is_installed(&self, client: Client) -> bool {
        program::on_path(&self.env, client.program()).is_some()
            || client.config_dir(&self.env).is_some_and(|dir| dir.is_dir())
    }

    fn choose_team(&self, store: &Store) -> Result<TeamName, Error> {
        if let Some(name) = self.team.clone().or(self.repo.team()?) {
            return Ok(name.parse()?);
        }
        match store.only_team() {
            Ok(team) => Ok(team.name().clone()),
            Err(team_store::Error::Refused(_)) => Ok(team_name_for(&self.repo.name()).parse()?),
            Err(team_store::Error::AmbiguousTeam(names)) => {
                let names: Vec<&str> = names.iter().map(TeamName::as_str).collect();
                Err(Error::SeveralTeams(names.join(", ")))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The agents can work without the guard, so a failure here is only something left to do.
    fn guard_commits(&self, summary: &mut Summary) {
        let Some(git_dir) = self.repo.common_git_dir() else { return };
        let guard = CommitGuard::of(&self.repo);
        let changed = if self.is_dry_run {
            guard.is_installed().map(|is_there| !is_there)
        } else {
            guard.install(self.program.path())
        };
        match changed {
            Ok(true) => summary.changes.push(Change::added("the commit guard", git_dir)),
            Ok(false) => {}
            Err(error) => summary.left_to_do.push(format!("Commits are not guarded: {error}.")),
        }
    }

    fn advise(&self, summary: &mut Summary) {
        if summary.clients.is_empty() {
            let advice = "Neither Claude Code nor Codex was found, so no hooks were installed. \
                          Run this again with --claude or --codex.";
            summary.left_to_do.push(advice.into());
        }
        if !self.program.is_on_path() {
            let program = self.program.path().display();
            summary
                .left_to_do
                .push(format!("Put {program} on your PATH, so that agents can run it."));
        }
    }

    pub(crate) fn config_dir(&self, client: Client) -> Result<PathBuf, Error> {
        client.config_dir(&self.env).ok_or(Error::NoHome(client))
    }
}

impl Change {
    pub(crate) fn added(what: impl Into<String>, path: &Path) -> Self {
        Self { removed: false, what: what.into(), path: path.to_string_lossy().into_owned() }
    }

    pub(crate) fn removed(what: impl Into<String>, path: &Path) -> Self {
        Self { removed: true, ..Self::added(what, path) }
    }

    /// The change as one that is yet to be made: `would add the status line to PATH`.
    pub fn as_planned(&self) -> impl fmt::Display {
        let (verb, preposition) = if self.removed { ("remove", "from") } else { ("add", "to") };
        format!("would {verb} {} {preposition} {}", self.what, self.path)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, preposition) = if self.removed { ("removed", "from") } else { ("added", "to") };
        write!(f, "{verb} {} {preposition} {}", self.what, self.path)
    }
}

/// The receipt of a project's set-up for one client. It exists while the project is set up.
pub(crate) fn receipt_of(repo: &Repo, client: Client) -> PathBuf {
    repo.state_dir().join(format!("setup/{client}.json"))
}

fn create_team(store: &Store, name: &TeamName) -> Result<(), Error> {
    match store.create(name, NewTeam::led_by(Member::new(&LEADER.parse()?))) {
        // Another set-up has made it just now.
        Ok(_) | Err(team_store::Error::Refused(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

fn team_name_for(project: &str) -> String {
    let words = project.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if name.is_empty() { "agents".into() } else { name.chars().take(60).collect() }
}
