use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use clap::Args;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::crossterm::{cursor, execute};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use state_file::Env;
use status_board::{Overview, Pane, Project};

use super::page::{self, Target};
use super::screen::{Border, Screen};
use super::{Scope, status, visit};
use crate::frame::{Context, Exit, Failure, Outcome, Run, roughly};

/// The state is in too many places to watch, so it is read again and again. The pause is this many
/// times as long as the last reading took, which keeps to under 1% of a core, within these bounds.
const REFRESH_AFTER_COSTS: u32 = 250;
const SOONEST: Duration = Duration::from_secs(1);
const LATEST: Duration = Duration::from_secs(30);

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire top"))]
pub(crate) struct Top {
    #[command(flatten)]
    scope: Scope,
}

impl Run for Top {
    fn run(self, cx: &mut Context) -> Outcome {
        let project = self.scope.project(cx)?;
        if cx.json || !cx.out.is_terminal() || !io::stdin().is_terminal() {
            status::print(&Overview::of(&project, SystemTime::now()), false, cx);
            return Ok(Exit::Yes);
        }
        let mut view = View::new(project, &cx.env);
        let shown = restore_on_signal()
            .and_then(|()| ratatui::try_init())
            .and_then(|mut terminal| view.show(&mut terminal));
        restore();
        shown.map_err(|cause| Failure::new(format!("cannot use the terminal: {cause}")))?;
        Ok(Exit::Yes)
    }
}

/// What is on the terminal: the overview, or a log that was opened from it.
struct View {
    project: Project,
    env: Env,
    title: String,
    overview: Screen,
    log: Option<(PathBuf, Screen)>,
    /// Why the last Enter led nowhere. It is shown in place of the keys, until the next one.
    failure: Option<String>,
    pause: Duration,
    next_refresh: Instant,
}

impl View {
    fn new(project: Project, env: &Env) -> Self {
        Self {
            project,
            env: env.clone(),
            title: String::new(),
            overview: Screen::default(),
            log: None,
            failure: None,
            pause: SOONEST,
            next_refresh: Instant::now(),
        }
    }

    fn show(&mut self, terminal: &mut DefaultTerminal) -> io::Result<()> {
        loop {
            if self.next_refresh <= Instant::now() {
                self.refresh(terminal.size()?.width.into());
            }
            terminal.draw(|frame| self.draw(frame))?;
            if !event::poll(self.next_refresh.saturating_duration_since(Instant::now()))? {
                continue;
            }
            let (code, modifiers) = match event::read()? {
                Event::Key(KeyEvent { code, modifiers, .. }) => (code, modifiers),
                // Lines are broken to the width, so a new size needs a new page.
                Event::Resize(..) => (KeyCode::Char('r'), KeyModifiers::NONE),
                _ => continue,
            };
            self.failure = None;
            match code {
                KeyCode::Char('c') if modifiers.contains(KeyModifiers::CONTROL) => return Ok(()),
                KeyCode::Char('q') | KeyCode::Esc if self.log.is_none() => return Ok(()),
                KeyCode::Char('q') | KeyCode::Esc => self.open_log(None),
                KeyCode::Char('r') => self.next_refresh = Instant::now(),
                KeyCode::Enter => self.enter(terminal)?,
                KeyCode::Char('k') | KeyCode::Up => self.screen().up(),
                KeyCode::Char('j') | KeyCode::Down => self.screen().down(),
                KeyCode::Char('b') | KeyCode::PageUp => self.screen().scroll_pages(-1),
                KeyCode::Char(' ') | KeyCode::PageDown => self.screen().scroll_pages(1),
                KeyCode::Char('g') | KeyCode::Home => self.screen().scroll(isize::MIN),
                KeyCode::Char('G') | KeyCode::End => self.screen().scroll(isize::MAX),
                _ => {}
            }
        }
    }

    fn refresh(&mut self, width: usize) {
        let started = Instant::now();
        if let Some((path, screen)) = &mut self.log {
            let is_following = screen.is_at_end();
            screen.set_rows(visit::log_rows(path, width));
            screen.scroll(if is_following { isize::MAX } else { 0 });
            self.title = path.display().to_string();
        } else {
            let overview = Overview::of(&self.project, SystemTime::now());
            self.overview.set_rows(page::rows(&overview, width));
            self.title = format!("sidewire top: {}", overview.project);
        }
        self.pause = (started.elapsed() * REFRESH_AFTER_COSTS).clamp(SOONEST, LATEST);
        self.next_refresh = Instant::now() + self.pause;
    }

    fn draw(&mut self, frame: &mut ratatui::Frame) {
        let (screen, keys) = match &mut self.log {
            Some((_, screen)) => (screen, "q back  ↑↓ PgUp PgDn scroll"),
            None => (&mut self.overview, "q quit  ↑↓ select  Enter pane or log  PgUp PgDn scroll"),
        };
        let border = Border {
            title: &self.title,
            title_end: &format!("every {} ", roughly(self.pause)),
            keys: self.failure.as_deref().unwrap_or(keys),
            colour: self.env.text("NO_COLOR").is_none(),
        };
        screen.draw(frame, &border);
    }

    fn screen(&mut self) -> &mut Screen {
        self.log.as_mut().map_or(&mut self.overview, |(_, screen)| screen)
    }

    fn enter(&mut self, terminal: &mut DefaultTerminal) -> io::Result<()> {
        match self.screen().target().cloned() {
            Some(Target::Log(path)) => self.open_log(Some(path)),
            Some(Target::Pane(pane)) => {
                let failed = self.go_to(&pane, terminal)?.err();
                self.failure = failed.map(|cause| format!("cannot go to {}: {cause}", pane.id));
            }
            None => {}
        }
        Ok(())
    }

    fn open_log(&mut self, path: Option<PathBuf>) {
        self.log = path.map(|path| (path, Screen::default()));
        self.next_refresh = Instant::now();
    }

    /// The outer error is our terminal's, and the inner one is from tmux.
    fn go_to(&self, pane: &Pane, terminal: &mut DefaultTerminal) -> io::Result<io::Result<()>> {
        let selected = visit::select(pane);
        if selected.is_err() || visit::is_on_our_server(pane, &self.env) {
            return Ok(selected.and_then(|()| visit::switch_to(pane)));
        }
        restore();
        let attached = visit::attach_to(pane);
        *terminal = ratatui::try_init()?;
        Ok(attached)
    }
}

/// On a thread of its own, because after a hang-up the wait for a key never returns.
fn restore_on_signal() -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    let restore_and_die = move || {
        for signal in &mut signals {
            let _no_more_drawing = io::stdout().lock();
            restore();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(restore_and_die).map(drop)
}

fn restore() {
    // If these fail, there is no terminal left to restore.
    let _ = ratatui::try_restore();
    let _ = execute!(io::stdout(), cursor::Show);
}
