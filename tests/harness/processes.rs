//! Finding a server's processes, and making them hang.

use crate::Server;
use std::process::Command;

pub fn children_of(pid: &str) -> Vec<String> {
    let children = std::fs::read_to_string(format!("/proc/{pid}/task/{pid}/children"));
    children.unwrap_or_default().split_whitespace().map(String::from).collect()
}

/// A process that is stopped until this is dropped, which must come before its server's drop.
pub struct Stalled(String);

impl Stalled {
    /// Gives nothing if the process has ended.
    pub fn process(pid: &str) -> Option<Self> {
        signal("STOP", pid).then(|| Self(pid.into()))
    }
}

impl Drop for Stalled {
    fn drop(&mut self) {
        signal("CONT", &self.0);
    }
}

fn signal(name: &str, pid: &str) -> bool {
    let kill = Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]).output();
    kill.unwrap().status.success()
}

impl Server {
    pub(crate) fn postmaster_pid(&self) -> String {
        let file = std::fs::read_to_string(self.path("data/postmaster.pid")).unwrap();
        file.lines().next().unwrap().into()
    }

    /// New connections get no answer.
    pub fn stall(&self) -> Stalled {
        Stalled::process(&self.postmaster_pid()).unwrap()
    }
}
