use std::path::Path;

use agent_formats::Client;
use repo_context::Repo;
use state_file::Env;
use team_store::{Member, NewTeam, Store, TeamName};

use crate::commit_guard::{CommitGuard, Place};
use crate::plan::Plan;
use crate::site::{Site, on_path, receipt_of};
use crate::{Change, Error, NoHooks, Summary, claude, codex, opencode, user_wide, why_no_hooks};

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
    site: Site,
    clients: Vec<Client>,
    team: Option<String>,
    is_dry_run: bool,
}

impl Setup {
    /// The set-up of `repo`, whose hooks will run `program`: the absolute path of `sidewire`.
    pub fn new(env: &Env, repo: &Repo, program: &Path) -> Self {
        Self {
            site: Site::new(env, repo, program),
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
        if !self.site.program.ends_with("sidewire") {
            return Err(Error::Renamed(self.site.program.to_owned()));
        }
        let mut summary = Summary { dry_run: self.is_dry_run, ..Summary::default() };
        summary.clients = self.chosen_clients(|client| self.is_installed(client));
        let store =
            Store::of_repo(&self.site.env, &Repo::find(&self.site.env, self.site.repo.root())?)?;
        let store = if self.is_dry_run { store } else { store.adopted() };
        let team = self.choose_team(&store)?;
        let is_new_team = !store.teams()?.iter().any(|it| *it.name() == team);
        if !self.site.repo.is_initialized() {
            summary
                .changes
                .push(Change::added("the project's settings", &self.site.repo.state_dir()));
        }
        if is_new_team {
            summary.changes.push(Change::added(format!("team {team}"), store.root()));
        } else if self.site.repo.team()?.as_deref() != Some(team.as_str()) {
            let what = format!("the choice of team {team}");
            summary.changes.push(Change::added(what, &self.site.repo.state_dir()));
        }
        let is_project_new = !summary.changes.is_empty();

        let mut plans = Vec::new();
        for &client in &summary.clients.clone() {
            plans.extend(match client {
                Client::ClaudeCode => claude::install(&self.site, &mut summary)?,
                Client::Codex => codex::install(&self.site, &mut summary)?,
                Client::OpenCode => opencode::install(&self.site, &mut summary)?,
            });
        }
        summary.changes.extend(plans.iter().flat_map(Plan::changes));
        if !self.is_dry_run {
            if is_project_new {
                self.site.repo.initialize(Some(team.as_str()))?;
            }
            plans.into_iter().try_for_each(Plan::carry_out)?;
            // This adds to git's list of ignored files, which a plan may just have replaced.
            if is_new_team {
                create_team(&store, &team)?;
            }
            // Only `agents --all` needs this, and the first hook tries again and warns.
            let _ = agents::projects::remember(&self.site.env, &self.site.repo);
        }
        // The agents can work without the guard, so a failure here is only something left to do.
        if let Err(error) = self.guard_commits(&mut summary) {
            summary.left_to_do.push(format!("git does not guard commits: {error}."));
        }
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
        let may_be_set_up =
            |client| receipt_of(&self.site.repo, client).try_exists().unwrap_or(true);
        summary.clients = self.chosen_clients(may_be_set_up);
        let mut plans = Vec::new();
        for &client in &summary.clients.clone() {
            if client == Client::ClaudeCode {
                let receipt = receipt_of(&self.site.repo, client);
                plans.push(Plan::undoing(self.site.repo.root(), receipt, &mut summary)?);
            } else {
                plans.extend(user_wide::undo(&self.site, client, &mut summary)?);
            }
        }
        summary.changes.extend(plans.iter().flat_map(Plan::changes));
        if !self.is_dry_run {
            plans.into_iter().try_for_each(Plan::carry_out)?;
        }
        if self.clients.is_empty()
            && let Err(error) = self.unguard_commits(&mut summary)
        {
            summary.left_to_do.push(format!("A commit guard may remain: {error}."));
        }
        Ok(summary)
    }

    fn guard_commits(&self, summary: &mut Summary) -> Result<(), Error> {
        let Some(guard) = self.guard_without_forwarders(summary)? else { return Ok(()) };
        let place = guard.place()?;
        if place == Place::TheirHook {
            if !guard.is_in(place)? {
                let line = CommitGuard::line("sidewire".as_ref());
                let advice = "For git to refuse a script's commit of reserved files too, add to your pre-commit hook";
                summary.left_to_do.push(format!("{advice}: {line}"));
            }
            return Ok(());
        }
        let is_added = if self.is_dry_run {
            !guard.is_in(place)?
        } else {
            guard.install(place, &self.site.program)?
        };
        if is_added {
            summary.changes.push(Change::added("the commit guard", guard.git_dir()));
        }
        Ok(())
    }

    fn unguard_commits(&self, summary: &mut Summary) -> Result<(), Error> {
        let Some(guard) = self.guard_without_forwarders(summary)? else { return Ok(()) };
        if guard.is_anywhere()? {
            if !self.is_dry_run {
                guard.uninstall()?;
            }
            summary.changes.push(Change::removed("the commit guard", guard.git_dir()));
        }
        Ok(())
    }

    fn guard_without_forwarders(
        &self,
        summary: &mut Summary,
    ) -> Result<Option<CommitGuard>, Error> {
        let guard = CommitGuard::of(&self.site.repo);
        if let Some(guard) = guard.as_ref().filter(|guard| guard.has_forwarders()) {
            if !self.is_dry_run {
                guard.remove_forwarders()?;
            }
            summary
                .changes
                .push(Change::removed("an earlier release's git hooks", guard.git_dir()));
        }
        Ok(guard)
    }

    fn chosen_clients(&self, is_found: impl Fn(Client) -> bool) -> Vec<Client> {
        let is_chosen = |client: &Client| match self.clients.as_slice() {
            [] => is_found(*client),
            named => named.contains(client),
        };
        Client::ALL.iter().copied().filter(is_chosen).collect()
    }

    /// One whose hooks have gone counts too, so that they are put back.
    fn is_installed(&self, client: Client) -> bool {
        on_path(&self.site.env, client.program()).is_some()
            || client.config_dir(&self.site.env).is_some_and(|dir| dir.is_dir())
            || why_no_hooks(&self.site.env, &self.site.repo, client).is_some()
    }

    fn choose_team(&self, store: &Store) -> Result<TeamName, Error> {
        if let Some(name) = self.team.clone().or(self.site.repo.team()?) {
            return Ok(name.parse()?);
        }
        match store.only_team() {
            Ok(team) => Ok(team.name().clone()),
            Err(team_store::Error::Refused(_)) => Ok(team_store::team_name_for(&self.site.repo)?),
            Err(team_store::Error::AmbiguousTeam(names)) => {
                Err(Error::SeveralTeams(names.join(", ")))
            }
            Err(error) => Err(error.into()),
        }
    }

    fn advise(&self, summary: &mut Summary) {
        for client in &summary.clients {
            if let Some(NoHooks::SwitchedOff { setting, file }) =
                why_no_hooks(&self.site.env, &self.site.repo, *client)
            {
                let (title, file) = (client.title(), file.display());
                summary.left_to_do.push(format!(
                    "{title}'s hooks are switched off: take {setting} out of {file}."
                ));
            }
        }
        if summary.clients.is_empty() {
            let advice = "No client was found, so no hooks were installed. \
                          Run this again with --claude, --codex or --opencode.";
            summary.left_to_do.push(advice.into());
        }
        if on_path(&self.site.env, "sidewire").is_none() {
            let program = self.site.program.display();
            summary
                .left_to_do
                .push(format!("Put {program} on your PATH, so that agents can run it."));
        }
    }
}

fn create_team(store: &Store, name: &TeamName) -> Result<(), Error> {
    match store.create(name, NewTeam::led_by(Member::new(&LEADER.parse()?))) {
        // Another set-up has made it just now.
        Ok(_) | Err(team_store::Error::Refused(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
