//! What `top` draws: a title, one scrolling page with a selection, and the keys.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::Paragraph;
use state_file::printable;

use super::page::{Row, Target};

/// A page, and the part of it that is in view.
#[derive(Default)]
pub(super) struct Screen {
    rows: Vec<Row>,
    /// The row that Enter acts on. It has a target, and is in view.
    selected: Option<usize>,
    /// Whether the person has moved the selection.
    is_chosen: bool,
    top_line: usize,
    height: usize,
}

/// The lines above and below the page.
pub(super) struct Border<'a> {
    pub(super) title: &'a str,
    pub(super) title_end: &'a str,
    pub(super) keys: &'a str,
    pub(super) colour: bool,
}

impl Screen {
    /// Replaces the page. Rows move as things become urgent, so a selection that the person has
    /// made follows its target. Until they make one, it is on the most urgent row.
    pub(super) fn set_rows(&mut self, rows: Vec<Row>) {
        self.selected = self.selected.filter(|_| self.is_chosen);
        if let (Some(was), Some(target)) = (self.selected, self.target()) {
            let same = (0..rows.len()).filter(|&at| rows[at].target.as_ref() == Some(target));
            self.selected = same.min_by_key(|at| at.abs_diff(was));
        }
        self.rows = rows;
    }

    /// Where Enter leads.
    pub(super) fn target(&self) -> Option<&Target> {
        self.rows.get(self.selected?)?.target.as_ref()
    }

    /// Selects the next row in view that has a target, or if there is none scrolls a line.
    pub(super) fn down(&mut self) {
        let below = |screen: &Self| screen.selectable().find(|&at| Some(at) > screen.selected);
        if below(self).is_none() {
            self.scroll(1);
        }
        self.selected = below(self).or(self.selected);
        self.is_chosen = true;
    }

    /// As [`down`](Self::down), upwards.
    pub(super) fn up(&mut self) {
        let above = |screen: &Self| screen.selectable().rfind(|&at| Some(at) < screen.selected);
        if above(self).is_none() {
            self.scroll(-1);
        }
        self.selected = above(self).or(self.selected);
        self.is_chosen = true;
    }

    pub(super) fn scroll(&mut self, lines: isize) {
        self.top_line = self.top_line.saturating_add_signed(lines).min(self.last_top_line());
    }

    pub(super) fn scroll_pages(&mut self, pages: isize) {
        self.scroll(pages.saturating_mul(self.height.try_into().unwrap_or(isize::MAX)));
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.top_line >= self.last_top_line()
    }

    pub(super) fn draw(&mut self, frame: &mut Frame, border: &Border) {
        let heights = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)];
        let [title, body, keys] = Layout::vertical(heights).areas(frame.area());
        self.height = body.height.into();
        self.scroll(0);
        let in_view = self.in_view();
        let still_in_view = self.selected.filter(|at| in_view.contains(at));
        self.selected = still_in_view.or_else(|| self.selectable().next());

        let lines = in_view.clone().map(|at| {
            let mut line = self.rows[at].line.clone();
            if Some(at) == self.selected {
                line.spans[0] = ">".into();
                line = line.bold();
            }
            line
        });
        frame.render_widget(Paragraph::new(Vec::from_iter(lines)), body);
        let name = format!(" {}", printable(border.title));
        frame.render_widget(Line::from(name).bold().reversed(), title);
        frame.render_widget(Line::from(border.title_end).right_aligned(), title);
        frame.render_widget(Line::from(format!(" {}", printable(border.keys))).dim(), keys);
        if self.rows.len() > self.height {
            let place = format!(" {}-{} of {} ", in_view.start + 1, in_view.end, self.rows.len());
            frame.render_widget(Line::from(place).right_aligned(), keys);
        }
        if !border.colour {
            frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
        }
    }

    fn in_view(&self) -> std::ops::Range<usize> {
        self.top_line..self.rows.len().min(self.top_line + self.height)
    }

    fn selectable(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.in_view().filter(|&at| self.rows[at].target.is_some())
    }

    fn last_top_line(&self) -> usize {
        self.rows.len().saturating_sub(self.height)
    }
}
