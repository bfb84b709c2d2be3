use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::TempPath;

use crate::permissions::parent;
use crate::{Error, Writer};

/// How many files are open at once. macOS allows a process 256 by default.
const AT_ONCE: usize = 64;

impl Writer {
    /// Replaces or creates several files, sharing the waits for the disk between them.
    ///
    /// Each file changes in one step, but the set does not: a kill or a power loss may leave any
    /// of them old and the others new. All are written out before the first is replaced, so a
    /// full disk changes none.
    pub fn replace_all(&self, files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<(), Error> {
        self.replace_all_from(None, files)
    }

    /// The temporary files are made in `fence`, else beside their targets.
    pub(crate) fn replace_all_from(
        &self,
        fence: Option<&Path>,
        files: &[(impl AsRef<Path>, impl AsRef<[u8]>)],
    ) -> Result<(), Error> {
        let mut staged = Vec::with_capacity(files.len());
        for group in files.chunks(AT_ONCE) {
            let mut started = Vec::new();
            for (path, bytes) in group {
                let path = path.as_ref();
                started.push((path, self.start_writing(fence, path, bytes.as_ref())?));
            }
            for (path, (file, temp)) in started {
                let is_last = staged.len() + 1 == files.len();
                self.sync_in_batch(&file, is_last).map_err(|e| Error::io("write", path, e))?;
                staged.push((path, temp));
            }
        }
        let mut one_per_dir = BTreeMap::new();
        for (path, mut temp) in staged {
            let renamed = self.making_parents(path, || fs::rename(&temp, path));
            renamed.map_err(|e| Error::io("write", path, e))?;
            temp.disable_cleanup(true);
            one_per_dir.insert(parent(path), path);
        }
        one_per_dir.values().try_for_each(|path| self.sync_parent(path))
    }

    /// On macOS a plain `fsync` only hands a file to the drive, and the slow full sync empties the
    /// drive's whole cache. So one full sync, of the last file, covers them all.
    fn sync_in_batch(&self, file: &File, is_last: bool) -> io::Result<()> {
        if self.synced && !is_last {
            return Ok(rustix::fs::fsync(file)?);
        }
        self.sync_file(file)
    }

    /// Sends the bytes on their way to a temporary file, without waiting for them.
    fn start_writing(
        &self,
        fence: Option<&Path>,
        path: &Path,
        bytes: &[u8],
    ) -> Result<(File, TempPath), Error> {
        let (file, temp) = self.write_temp(fence, path, bytes, self.existing(path)?.as_ref())?;
        // This advice starts the write-out, so the disk works on all files while the first syncs.
        #[cfg(target_os = "linux")]
        if self.synced {
            let _ = rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed);
        }
        Ok((file, temp))
    }
}
