use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags, RawMode};
use rustix::io::Errno;

use crate::reader::check_file;
use crate::{Error, Writer};

impl Writer {
    /// Appends `line` and a newline in a single `write`, creating the file if need be.
    ///
    /// If the file ends in a torn line, ours starts on a new one. A symbolic link is followed,
    /// except [`in_shared_dir`](Self::in_shared_dir).
    ///
    /// Only one kernel can order appends. If other hosts may append to the file, hold a lock.
    pub fn append_line(&self, path: &Path, line: &str) -> Result<(), Error> {
        let (file, found) = self.open_to_append(path)?;
        let failed = |cause| Error::io("append to", path, cause);
        append(&file, found.len(), line).map_err(failed)?;
        self.sync_file(&file).map_err(failed)?;
        if found.len() == 0 {
            self.sync_parent(path)?;
        }
        Ok(())
    }

    /// Opens a file for reading and appending, and creates it if need be. This is for a log that is
    /// not made of lines, such as a program's output.
    pub fn open_log(&self, path: &Path) -> Result<File, Error> {
        self.open_to_append(path).map(|(file, _)| file)
    }

    fn open_to_append(&self, path: &Path) -> Result<(File, Metadata), Error> {
        let mut flags = OFlags::RDWR | OFlags::APPEND | OFlags::CREATE;
        flags |= OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, self.shared_dir);
        let mode = Mode::from_raw_mode(self.mode as RawMode);
        let open = || match rustix::fs::open(path, flags, mode) {
            // On a shared mount, another host has created it between our look-up and our creation.
            Err(Errno::EXIST) => rustix::fs::open(path, flags, mode),
            opened => opened,
        };
        let file = self
            .making_parents(path, || Ok(File::from(open()?)))
            .map_err(|e| Error::opening("append to", path, e))?;

        let failed = |cause| Error::io("append to", path, cause);
        let found = file.metadata().map_err(failed)?;
        check_file(path, &found, self.shared_dir)?;
        self.protect(&file, path).map_err(failed)?;
        Ok((file, found))
    }
}

fn append(mut file: &File, size: u64, line: &str) -> io::Result<()> {
    let fresh_line = if ends_torn(file, size)? { "\n" } else { "" };
    let bytes = [fresh_line, line, "\n"].concat();
    // Not `write_all`: the rest of a short write could land after another writer's line.
    if file.write(bytes.as_bytes())? < bytes.len() {
        let cause = "no space left for the whole line";
        return Err(io::Error::new(ErrorKind::StorageFull, cause));
    }
    Ok(())
}

fn ends_torn(mut file: &File, mut size: u64) -> io::Result<bool> {
    loop {
        let mut last = [b'\n'];
        if size > 0 {
            file.read_at(&mut last, size - 1)?;
        }
        if last == [b'\n'] {
            return Ok(false);
        }
        // A write that crosses a page shows half-way. An empty write queues behind it, and then
        // the size tells a line in flight from a torn one.
        let _ = file.write(&[])?;
        let settled = file.metadata()?.len();
        if settled == size {
            return Ok(true);
        }
        size = settled;
    }
}
