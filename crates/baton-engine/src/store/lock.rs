//! One writer for each run. The kernel frees the lock however its holder ends.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use super::RunDir;
use crate::error::At;
use crate::{Error, Result};

/// `status` holds the lock for an instant to see whether anyone else does.
const TRIES: u32 = 20;
const PAUSE: Duration = Duration::from_millis(5);

pub(crate) struct Lock(File);

impl RunDir {
    pub(crate) fn lock(&self) -> Result<Lock> {
        let path = self.lock_file();
        baton_workspace::create_folder(&self.path)?;
        let mut file = File::options().create(true).append(true).open(&path).at(&path)?;
        for _ in 0..TRIES {
            match file.try_lock() {
                Ok(()) => {
                    file.set_len(0)
                        .and_then(|()| write!(file, "{}", std::process::id()))
                        .at(&path)?;
                    return Ok(Lock(file));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(PAUSE),
                Err(TryLockError::Error(cause)) => return Err(Error::Io { path, cause }),
            }
        }
        Err(Error::Busy { run: self.name.clone(), pid: self.lock_holder() })
    }

    /// The id of the process that took the lock last.
    pub(super) fn lock_holder(&self) -> String {
        fs::read_to_string(self.lock_file()).unwrap_or_default()
    }

    /// Whether some process is writing to the run now.
    pub fn is_live(&self) -> bool {
        let file = File::open(self.lock_file());
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn lock_file(&self) -> PathBuf {
        self.path.join("lock")
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A child that is between fork and exec shares the file, so closing it may not be enough.
        let _ = self.0.unlock();
    }
}
