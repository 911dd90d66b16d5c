//! A real terminal: a shell in a tmux server of the test's own.

use std::time::{Duration, Instant};

use crate::rig::*;

pub(crate) struct Screen<'a>(&'a Scratch);

impl<'a> Screen<'a> {
    /// The project needs `tmux` among its tools.
    pub(crate) fn open(project: &'a Scratch, columns: u16) -> Screen<'a> {
        let (screen, columns) = (Screen(project), columns.to_string());
        let shell = ["env", "PS1=sh> ", "sh"];
        screen.tmux(&[&["new-session", "-d", "-x", &columns, "-y", "40"], &shell[..]].concat());
        screen.wait_for("sh>");
        screen
    }

    /// Starts a command, after which the screen shows `exit=CODE`.
    pub(crate) fn run(&self, command: &str) {
        self.enter(&format!("{command}; echo exit=$?"));
    }

    pub(crate) fn enter(&self, text: &str) {
        self.tmux(&["send-keys", "-l", text]);
        self.press(&["Enter"]);
    }

    pub(crate) fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    /// Moves down the menu to the item, and picks it.
    pub(crate) fn choose(&self, item: &str) {
        let current = || self.text().lines().rfind(|line| line.starts_with('❯')).map(String::from);
        self.wait_until("a menu", |text| text.contains("\n❯"));
        for _ in 0..8 {
            let before = self.wait_until("the cursor", |text| text.contains("\n❯"));
            let before = before.lines().rfind(|line| line.starts_with('❯')).unwrap();
            if before.contains(item) {
                self.press(&["Enter"]);
                self.wait_until("the menu's end", |text| !text.lines().any(|line| line == before));
                return;
            }
            self.press(&["Down"]);
            self.wait_until("a move", |_| current().is_some_and(|now| now != before));
        }
        panic!("no {item} in\n{}", self.text());
    }

    /// All that it has shown, scrolled off or not.
    pub(crate) fn text(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-S", "-"])
    }

    /// As [`Screen::text`], with the sequences that colour it.
    pub(crate) fn coloured(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-e", "-S", "-"])
    }

    /// Whether some line was too long, so that the terminal itself had to break it.
    pub(crate) fn overflowed(&self) -> bool {
        self.tmux(&["capture-pane", "-p", "-J", "-S", "-"]).lines().count()
            != self.text().lines().count()
    }

    pub(crate) fn shows_cursor(&self) -> bool {
        self.tmux(&["display-message", "-p", "#{cursor_flag}"]).trim() == "1"
    }

    #[track_caller]
    pub(crate) fn wait_for(&self, wanted: &str) -> String {
        self.wait_until(wanted, |text| text.contains(wanted))
    }

    #[track_caller]
    pub(crate) fn wait_until(&self, what: &str, is_there: impl Fn(&str) -> bool) -> String {
        let started = Instant::now();
        loop {
            let text = self.text();
            if is_there(&text) {
                return text;
            }
            assert!(started.elapsed() < Duration::from_secs(30), "no {what} in\n{text}");
            std::thread::sleep(Duration::from_millis(25));
        }
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        self.try_tmux(arguments).assert_code(0).stdout.clone()
    }

    fn try_tmux(&self, arguments: &[&str]) -> Ran {
        let socket = self.0.root().join("tmux");
        let options = ["-u", "-f", "/dev/null", "-S", socket.to_str().unwrap()];
        self.0.run("tmux", &[&options, arguments].concat())
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        self.try_tmux(&["kill-server"]);
    }
}
