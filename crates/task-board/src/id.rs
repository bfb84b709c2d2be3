use team_store::Timestamp;
use team_store::files::{check_file_name, random};

team_store::id! {
    /// The id of a task: any file name that does not start with a dot.
    TaskId, check_file_name
}

impl TaskId {
    pub(crate) fn generate(now: Timestamp) -> Self {
        Self(format!("{}-{:08x}", now.epoch_millis(), random() as u32))
    }

    /// Whether it has the form of a generated id: milliseconds, a dash and eight hex digits.
    pub(crate) fn is_generated(&self) -> bool {
        let Some((time, random)) = self.0.split_once('-') else { return false };
        let is_time = time.len() >= 13 && time.bytes().all(|byte| byte.is_ascii_digit());
        is_time && random.len() == 8 && random.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}
