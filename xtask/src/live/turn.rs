//! One turn of an agent, in which the scene decides each of the model's steps.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};

use super::mock::{Conversation, Model, Script, Step};
use super::wait;

/// Between two steps the model is thinking, so the agent is busy for as long as the scene likes.
pub(super) struct Turn {
    model: Model,
    script: Script,
    steps_taken: usize,
}

impl Turn {
    /// Has `send` give an agent the turn's prompt, and waits until the model is asked.
    pub(super) fn begin(model: &Model, send: impl FnOnce(&str) -> Result<()>) -> Result<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(1);
        let name = format!("turn-{:03}", COUNT.fetch_add(1, Ordering::Relaxed));
        let turn = Self { model: model.clone(), script: Script::named(&name), steps_taken: 0 };
        send(&turn.script.prompt())?;
        turn.request()?;
        Ok(turn)
    }

    /// Waits for the request that follows the steps so far.
    pub(super) fn request(&self) -> Result<Conversation> {
        let what =
            format!("the request after step {} of {}", self.steps_taken, self.script.prompt());
        wait::value(&what, || Ok(self.model.latest(|it| it.is_at(&self.script, self.steps_taken))))
    }

    /// Takes a step, and does not wait for what comes of it.
    pub(super) fn start(&mut self, step: &Step) -> Result<()> {
        self.steps_taken += 1;
        self.script.push(step)
    }

    /// Waits for the result of the tool that the last step called, as the model reads it.
    pub(super) fn result(&self) -> Result<String> {
        let request = self.request()?;
        Ok(request.last_tool_result().context("the model got no tool result")?.to_owned())
    }

    pub(super) fn call(&mut self, step: &Step) -> Result<String> {
        self.start(step)?;
        self.result()
    }

    /// Runs a command that must succeed in the agent's shell tool. Returns what the model reads.
    pub(super) fn sh(&mut self, command: &str) -> Result<String> {
        let result = self.call(&Step::Run(format!("{command} && echo command-succeeded")))?;
        ensure!(result.contains("command-succeeded"), "the agent's `{command}` gave:\n{result}");
        Ok(result)
    }

    /// Gives the final answer, and returns its text, which no other turn has.
    pub(super) fn end(mut self) -> Result<String> {
        let answer = format!("That ends {}.", self.script.name());
        self.start(&Step::say(&answer))?;
        Ok(answer)
    }
}
