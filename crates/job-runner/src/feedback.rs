//! The file behind `$SIDEWIRE_FEEDBACK`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use job_history::{History, Past};
use state_file::{Error, Writer};

/// Says why the last attempt failed, for as long as this lives.
pub(crate) struct FeedbackFile(Option<PathBuf>);

impl FeedbackFile {
    /// The file is hidden beside the job's history.
    pub(crate) fn write(history: &History, past: &Past) -> Result<Self, Error> {
        let Some(feedback) = past.feedback() else { return Ok(Self(None)) };
        let mut name = OsString::from(".");
        name.extend([history.path().file_name().unwrap_or_default(), ".feedback".as_ref()]);
        let path = history.path().with_file_name(name);
        let path = std::path::absolute(&path).map_err(|cause| Error::io("find", &path, cause))?;
        Writer::unsynced().private().replace(&path, feedback.as_bytes())?;
        Ok(Self(Some(path)))
    }

    /// With nothing to say it is `/dev/null`, so that a script can always read it.
    pub(crate) fn path(&self) -> &Path {
        self.0.as_deref().unwrap_or("/dev/null".as_ref())
    }
}

impl Drop for FeedbackFile {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            let _ = Writer::unsynced().remove(path);
        }
    }
}
