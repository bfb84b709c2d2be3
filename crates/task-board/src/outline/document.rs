//! Where in a text the plan is. Models like to put it in a code block, with remarks around it.

use super::markup::{lines, unclosed_block};
use super::style::Style;
use super::{Outline, json, markdown, unreadable};
use crate::Error;

/// What a code block that holds a plan may be marked as.
const LANGUAGES: [&str; 8] = ["", "markdown", "md", "text", "txt", "plaintext", "json", "jsonl"];

/// A code block that is not indented.
struct Block {
    /// The number of the line that opens it.
    line: usize,
    language: String,
    text: String,
}

pub(super) fn parse(text: &str, name: &str) -> Result<Outline, Error> {
    if json::is_json(text) {
        return json::parse(text, name, 1);
    }
    let mut outside = markdown::parse(text, name, 1)?;
    if let Some(line) = unclosed_block(text).filter(|_| !outside.items.is_empty()) {
        let problem = "this code block is never closed, and would hide the tasks below it";
        return Err(unreadable(&format!("{name}:{line}"), problem));
    }
    let is_marked = Style::of(text).marks_tasks();
    let mut blocks = blocks(text);
    if blocks.len() > 1 || !outside.items.is_empty() {
        blocks.retain(|block| block.seems_a_plan(is_marked));
    }
    let place = |block: &Block| format!("{name}:{}", block.line);
    let is_readable = |block: &&Block| {
        !is_marked && (LANGUAGES.contains(&block.language.as_str()) || json::is_json(&block.text))
    };
    let mut readable = blocks.iter().filter(is_readable);
    let Some(block) = readable.next() else {
        for block in &blocks {
            outside.warn(&place(block), "what this code block lists is not read as tasks");
        }
        return Ok(outside);
    };

    // Mere bullets are remarks. A list with numbers or dependencies may be the plan itself.
    let is_numbered =
        lines(text, 1).any(|line| line.listed().is_some_and(|it| it.number.is_some()));
    let rival = outside.items.iter().find(|item| is_numbered || !item.after.is_empty());
    if let Some(rival) = readable.next().map(place).or(rival.map(|it| it.place.clone())) {
        let problem =
            format!("the plan may be in this code block or at {rival}: give only the plan");
        return Err(unreadable(&place(block), problem));
    }
    let parse = if json::is_json(&block.text) { json::parse } else { markdown::parse };
    let mut outline = parse(&block.text, name, block.line + 1)?;
    if let Some(item) = outside.items.first() {
        outline.warn(&item.place, "not read as a task, as the plan is in the code block");
    }
    outline.passages.extend(
        outside
            .passages
            .into_iter()
            .filter_map(|mut passage| passage.owner.take().map(|_| passage)),
    );
    Ok(outline)
}

impl Block {
    /// Beside tasks that are marked as such, a bare list is only an example.
    fn seems_a_plan(&self, is_beside_marked_tasks: bool) -> bool {
        if json::is_json(&self.text) {
            // One flat object is more likely an example, such as the body of a request.
            let has_several = self.text.contains('[') || self.text.contains("\n{");
            return has_several && json::seems_a_plan(&self.text);
        }
        Style::of(&self.text).marks_tasks()
            || !is_beside_marked_tasks && lines(&self.text, 1).any(|line| line.listed().is_some())
    }
}

fn blocks(text: &str) -> Vec<Block> {
    let mut blocks = Vec::<Block>::new();
    for line in lines(text, 1) {
        let language = line.text.trim_start_matches(['`', '~']);
        if line.code_block == Some(line.number) && line.indent == 0 {
            let language = language.trim().to_lowercase();
            blocks.push(Block { line: line.number, language, text: String::new() });
        } else if let Some(block) = blocks.last_mut().filter(|it| line.code_block == Some(it.line))
        {
            block.text.extend([&" ".repeat(line.indent), line.text, "\n"]);
        }
    }
    for block in &mut blocks {
        // The last line closes the block, unless the text was cut short.
        let content = block.text.trim_end().trim_end_matches(['`', '~']);
        if content.ends_with('\n') {
            block.text.truncate(content.len());
        }
    }
    blocks
}
