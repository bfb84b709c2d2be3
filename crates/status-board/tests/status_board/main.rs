//! The views through the library. What the commands write is tested in the `sidewire` package.
#![allow(clippy::expect_used, clippy::unwrap_used)]

mod line;

use std::fs;
use std::path::Path;

fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}
