//! `cargo xtask picture`: a captured screen, redrawn as SVG.

use std::fmt::Write;

use anyhow::Result;

use crate::build::{Build, Programs, workspace};
use crate::lab::Lab;
use crate::scene::{COLUMNS, Scene};

const CELL: (usize, usize) = (9, 19);
const MARGIN: usize = 12;
const PAPER: &str = "#1b1e24";
const INK: &str = "#d7dae0";
const COLOURS: [&str; 8] =
    [PAPER, "#ef7a80", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", INK];

#[derive(Default)]
struct Pen {
    colour: Option<&'static str>,
    bold: bool,
    dim: bool,
    reversed: bool,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    programs: Programs,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        let lab = Lab::new(&self.programs.or_build(Build::Debug)?)?;
        let work = crate::demo::start(&lab)?;
        // By then two tasks are completed and one has a question, and the others are under way.
        let is_half_done = "[ $(sidewire task list 2>/dev/null | grep -c completed) -ge 2 ]";
        lab.sh(&format!("until {is_half_done}; do sleep 0.1; done; sleep 0.5"))?;
        let screen = Scene::over(&lab, work)?.screen()?;
        Ok(std::fs::write(workspace().join("docs/top.svg"), svg(&screen)?)?)
    }
}

fn svg(screen: &str) -> Result<String> {
    let lines: Vec<_> = screen.lines().filter(|line| !line.trim().is_empty()).collect();
    let (width, height) = (COLUMNS * CELL.0 + 2 * MARGIN, lines.len() * CELL.1 + 2 * MARGIN);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         font-family='Menlo, DejaVu Sans Mono, monospace' font-size='15'>\n\
         <rect width='100%' height='100%' rx='6' fill='{PAPER}'/>\n"
    );
    let mut pen = Pen::default();
    for (row, line) in lines.into_iter().enumerate() {
        let (mut x, y) = (MARGIN, MARGIN + row * CELL.1);
        for (nth, run) in line.split("\x1b[").enumerate() {
            let (codes, text) = run.split_once('m').filter(|_| nth > 0).unwrap_or(("", run));
            pen.change(codes);
            let length = text.chars().count() * CELL.0;
            pen.draw(text, (x, y), length, &mut svg)?;
            x += length;
        }
    }
    Ok(svg + "</svg>\n")
}

impl Pen {
    fn change(&mut self, codes: &str) {
        let mut codes = codes.split(';').filter_map(|code| code.parse::<usize>().ok());
        while let Some(code) = codes.next() {
            match code {
                0 => *self = Self::default(),
                1 => self.bold = true,
                2 => self.dim = true,
                7 => self.reversed = true,
                30..=37 => self.colour = Some(COLOURS[code - 30]),
                38 => self.colour = codes.nth(1).and_then(|index| COLOURS.get(index).copied()),
                39 => self.colour = None,
                _ => {}
            }
        }
    }

    fn draw(
        &self,
        text: &str,
        (x, y): (usize, usize),
        length: usize,
        svg: &mut String,
    ) -> Result<()> {
        let mut fill = self.colour.unwrap_or(if self.dim { "#8b929e" } else { INK });
        if self.reversed {
            writeln!(
                svg,
                "<rect x='{x}' y='{y}' width='{length}' height='{}' fill='{fill}'/>",
                CELL.1
            )?;
            fill = PAPER;
        }
        if !text.trim().is_empty() {
            // Some viewers drop the spaces at either end.
            let x = x + (text.len() - text.trim_start().len()) * CELL.0;
            let length = text.trim().chars().count() * CELL.0;
            let text =
                text.trim().replace('&', "&amp;").replace('<', "&lt;").replace(' ', "\u{a0}");
            let weight = if self.bold { " font-weight='bold'" } else { "" };
            let y = y + CELL.1 - 5;
            writeln!(
                svg,
                "<text x='{x}' y='{y}' textLength='{length}' fill='{fill}'{weight}>{text}</text>"
            )?;
        }
        Ok(())
    }
}
