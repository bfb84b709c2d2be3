//! `cargo xtask fixtures`
//!
//! The files are spelled out here, not made by our own writer, so that they test the reader alone.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use crate::build::workspace;

type Files = BTreeMap<PathBuf, Vec<u8>>;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Change nothing; fail if the committed fixtures differ
    #[arg(long)]
    check: bool,
    /// Make a large swarm session here instead
    #[arg(long, value_name = "DIR", conflicts_with = "check")]
    large: Option<PathBuf>,
    /// How many workers that has
    #[arg(long, value_name = "N", default_value_t = 100_000, requires = "large")]
    workers: usize,
}

impl Args {
    pub(crate) fn run(self) -> Result<()> {
        if let Some(dir) = self.large {
            return large_session(&dir, &dir, self.workers);
        }
        for (name, files) in [("swarm", tidy_session()), ("swarm-typed", typed_session())] {
            let dir = workspace().join("tests/fixtures").join(name);
            if read(&dir)? == files {
                continue;
            }
            ensure!(!self.check, "{} is out of date: run `cargo xtask fixtures`", dir.display());
            fs::create_dir_all(&dir).and_then(|()| fs::remove_dir_all(&dir))?;
            for (path, bytes) in files {
                fs::create_dir_all(dir.join(path.parent().unwrap_or(&path)))?;
                fs::write(dir.join(path), bytes)?;
            }
        }
        Ok(())
    }
}

/// Signals alone, of which one in a hundred is a failure.
pub(crate) fn large_session(dir: &Path, project: &Path, workers: usize) -> Result<()> {
    let signals = dir.join(".signals");
    fs::create_dir_all(&signals)?;
    fs::create_dir_all(project.join("out"))?;
    for n in 1..=workers {
        let name = format!("{n:06}-research");
        let size = 4000 + n % 1000;
        // Outputs are never read, so they need take no room.
        fs::File::create(project.join(format!("out/{name}.md")))?.set_len(size as u64)?;
        match n % 100 {
            0 => fs::write(signals.join(format!("{name}.fail")), failure(&name, "rate limit")),
            _ => fs::write(signals.join(format!("{name}.done")), success(&name, size)),
        }?;
    }
    Ok(())
}

const CREATED_AT: &str = "created_at: 2026-12-25T05:40:08.218907+00:00";

fn success(name: &str, size: usize) -> String {
    format!("path: out/{name}.md\nsize: {size}\nstatus: success\n{CREATED_AT}\n")
}

fn failure(name: &str, error: &str) -> String {
    format!("path: out/{name}.md\nsize: 0\nstatus: fail\n{CREATED_AT}\nerror: {error}\n")
}

/// Well-formed signals of six workers: one failed, one wrote nothing, one never came.
fn tidy_session() -> Files {
    let mut files = Files::new();
    let mut add = |path: String, text: String| files.insert(path.into(), text.into());
    for name in ["api", "cache", "search"] {
        let findings = format!("# Findings on {name}\n");
        add(format!(".signals/{name}.done"), success(name, findings.len()));
        add(format!("out/{name}.md"), findings);
    }
    add(".signals/auth.fail".into(), failure("auth", "rate limit"));
    add(".signals/docs.done".into(), success("docs", 4523));
    add(".signals/.roster".into(), "api\nauth\ncache\ndb\ndocs\nsearch\n".into());
    files
}

/// One true claim as each of many workers typed or saved it. Each claims 1,200 bytes.
fn typed_session() -> Files {
    let typed = [
        ("bom", "\u{feff}path: @\nsize: 1200\nstatus: success\n"),
        ("capitals", "PATH: @\nSize: 1200\nStatus: SUCCESS\n"),
        ("cr", "path: @\rsize: 1200\rstatus: success\r"),
        ("crlf", "path: @\r\nsize: 1200\r\nstatus: success\r\n"),
        ("echo", "path: @\\nsize: 1200\\nstatus: success\n"),
        ("grouped", "path: @\nsize: 1,200\nstatus: success"),
        ("json", "{\n  \"Path\": \"@\",\n  \"size\": 1200,\n  \"size\": 1\n}\n"),
        ("quoted", "path: \"@\"\nsize: '1200'\nstatus: “success”\n"),
        ("repeated", "path: @\nsize: 1200\nstatus: success\nsize: 1\nstatus: done\n"),
        ("spaced", "\n  path : @  \n\n\tsize:1200\n  status:   success\n\n"),
        ("utf16", "\u{feff}path: @\r\nsize: 1200\r\nstatus: success\r\n"),
        ("wc", "path: @\nsize:     1200 @\nstatus: success\n"),
    ];
    let mut files = Files::new();
    for (name, text) in typed {
        let output = format!("out/{name}.md");
        let text = text.replace('@', &output);
        let utf16 = || text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let bytes = if name == "utf16" { utf16() } else { text.into_bytes() };
        files.insert(format!(".signals/{name}.done").into(), bytes);
        files.insert(output.into(), format!("{}\n", "-".repeat(1199)).into());
    }
    files
}

fn read(dir: &Path) -> Result<Files> {
    let files = WalkDir::new(dir).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.map(|file| Ok((file.path().strip_prefix(dir)?.into(), fs::read(file.path())?))).collect()
}
