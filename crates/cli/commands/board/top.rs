use std::io::{self, IsTerminal};
use std::time::{Duration, Instant, SystemTime};

use clap::Args;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::crossterm::{cursor, execute};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use status_board::Project;

use super::screen::Screen;
use super::{Scope, status};
use crate::frame::{Context, Exit, Failure, Outcome, Run};

/// The state is in too many places to watch, so it is read again: after this many times the cost
/// of reading it, which keeps to under 1% of a core, within the bounds below.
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
            status::print(&project.overview(SystemTime::now()), false, cx);
            return Ok(Exit::Yes);
        }
        let mut screen = Screen::new(cx.env.text("NO_COLOR").is_none());
        let shown = restore_on_signal()
            .and_then(|()| ratatui::try_init())
            .and_then(|mut terminal| show(&project, &mut screen, &mut terminal));
        restore();
        shown.map_err(|cause| Failure::new(format!("cannot use the terminal: {cause}")))?;
        Ok(Exit::Yes)
    }
}

fn show(project: &Project, screen: &mut Screen, terminal: &mut DefaultTerminal) -> io::Result<()> {
    let mut next_refresh = Instant::now();
    loop {
        let started = Instant::now();
        if next_refresh <= started {
            screen.overview = project.overview(SystemTime::now());
            screen.pace = (started.elapsed() * REFRESH_AFTER_COSTS).clamp(SOONEST, LATEST);
            next_refresh = Instant::now() + screen.pace;
        }
        terminal.draw(|frame| screen.draw(frame))?;
        if !event::poll(next_refresh.saturating_duration_since(Instant::now()))? {
            continue;
        }
        // Any other event, such as a new size, only needs a redraw.
        let Event::Key(KeyEvent { code, modifiers, .. }) = event::read()? else { continue };
        match code {
            KeyCode::Char('q') | KeyCode::Esc => return Ok(()),
            KeyCode::Char('c') if modifiers.contains(KeyModifiers::CONTROL) => return Ok(()),
            KeyCode::Char('r') => next_refresh = Instant::now(),
            KeyCode::Char('k') | KeyCode::Up => screen.scroll(-1),
            KeyCode::Char('j') | KeyCode::Down => screen.scroll(1),
            KeyCode::Char('b') | KeyCode::PageUp => screen.scroll(-screen.page()),
            KeyCode::Char(' ') | KeyCode::PageDown => screen.scroll(screen.page()),
            KeyCode::Char('g') | KeyCode::Home => screen.scroll(isize::MIN),
            KeyCode::Char('G') | KeyCode::End => screen.scroll(isize::MAX),
            _ => {}
        }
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
