//! Headless Chromium, driven through its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::rig::{Scratch, Value, json};

const PATIENCE: Duration = Duration::from_secs(45);
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --remote-debugging-pipe";

pub(super) struct Browser {
    process: Child,
    messages: Receiver<Value>,
    session: Value,
    calls: u64,
    /// Every address that a page has asked for.
    pub(super) requests: Vec<String>,
    /// Exceptions, and whatever the content security policy blocked.
    pub(super) complaints: Vec<String>,
}

/// The program that `CHROMIUM` names, or else the one on `PATH`.
pub(super) fn chromium() -> PathBuf {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let mut on_path =
        names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    std::env::var_os("CHROMIUM")
        .map(PathBuf::from)
        .or_else(|| on_path.find(|path| path.is_file()))
        .expect("this test needs Chromium, on PATH or in CHROMIUM; `cargo xtask test` installs it")
}

pub(super) fn is_root(project: &Scratch) -> bool {
    project.run("id", &["-u"]).stdout == "0\n"
}

impl Browser {
    pub(super) fn start(project: &Scratch) -> Browser {
        // Chromium takes the pipe on descriptors 3 and 4.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#])
            .arg(chromium())
            .args(FLAGS.split_whitespace())
            .args(is_root(project).then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", project.root().join("browser").display()))
            .env("HOME", project.home())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (pipe, (sender, messages)) =
            (BufReader::new(process.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            let mut all =
                pipe.split(0).map_while(|bytes| serde_json::from_slice(&bytes.ok()?).ok());
            let _ = all.try_for_each(|message| sender.send(message));
        });
        let (requests, complaints) = (Vec::new(), Vec::new());
        let mut browser =
            Browser { process, messages, session: Value::Null, calls: 0, requests, complaints };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = browser.call("Target.attachToTarget", attach)["sessionId"].clone();
        for domain in ["Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(1280, 900);
        browser
    }

    /// Null if the call failed, as it does while a page is being left.
    pub(super) fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": params});
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        self.process.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes()).unwrap();
        loop {
            let message = self.messages.recv_timeout(PATIENCE).expect("Chromium answers");
            let params = &message["params"];
            match message["method"].as_str() {
                None if message["id"] == self.calls => return message["result"].clone(),
                Some("Network.requestWillBeSent") => {
                    self.requests.push(params["request"]["url"].as_str().unwrap().into());
                }
                Some("Runtime.exceptionThrown") => self.complaints.push(params.to_string()),
                Some("Log.entryAdded") if params["entry"]["source"] == "security" => {
                    self.complaints.push(params.to_string());
                }
                _ => {}
            }
        }
    }

    /// The value of a JavaScript expression; null if it throws.
    pub(super) fn eval(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let answer = self.call("Runtime.evaluate", params);
        if answer["exceptionDetails"].is_null() {
            answer["result"]["value"].clone()
        } else {
            Value::Null
        }
    }

    #[track_caller]
    pub(super) fn wait(&mut self, condition: &str) {
        let started = Instant::now();
        while self.eval(&format!("!!({condition})")) != true {
            assert!(
                started.elapsed() < PATIENCE,
                "never {condition}:\n{}\n{:?}",
                self.eval("document.body.innerText"),
                self.complaints
            );
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    pub(super) fn open(&mut self, address: &str) {
        self.eval("window.left = true");
        self.call("Page.navigate", json!({ "url": address }));
        self.wait("!window.left && document.readyState == 'complete'");
    }

    pub(super) fn text(&mut self, selector: &str) -> String {
        self.eval(&format!("{}.textContent", element(selector))).as_str().unwrap_or_default().into()
    }

    pub(super) fn count(&mut self, selector: &str) -> u64 {
        self.eval(&format!("document.querySelectorAll({}).length", json!(selector)))
            .as_u64()
            .unwrap()
    }

    #[track_caller]
    pub(super) fn wait_for(&mut self, selector: &str, text: &str) {
        self.wait(&format!("{}.textContent.includes({})", element(selector), json!(text)));
    }

    /// Clicks with the mouse, once nothing covers or disables the element.
    #[track_caller]
    pub(super) fn click(&mut self, selector: &str) {
        self.wait(&format!(
            "(target => {{
                target.scrollIntoView({{ block: 'center' }});
                const box = target.getBoundingClientRect();
                window.point = {{ x: box.x + box.width / 2, y: box.y + box.height / 2 }};
                return !target.disabled && target.contains(document.elementFromPoint(point.x, point.y));
            }})({})",
            element(selector)
        ));
        let point = self.eval("point");
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": point["x"], "y": point["y"], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    pub(super) fn type_text(&mut self, text: &str) {
        self.call("Input.insertText", json!({ "text": text }));
    }

    pub(super) fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            _ => panic!("no code is known for {key}"),
        };
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    pub(super) fn resize(&mut self, width: u64, height: u64) {
        let screen =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    pub(super) fn screenshot(&mut self, file: &Path) {
        let picture = self.call("Page.captureScreenshot", json!({}));
        std::fs::write(file, BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap())
            .unwrap();
    }

    /// Saves a picture of some HTML, `width` pixels wide.
    pub(super) fn picture(&mut self, html: &str, width: u64, file: PathBuf) -> PathBuf {
        self.resize(width, 400);
        self.open(&format!("data:text/html;charset=utf-8;base64,{}", BASE64_STANDARD.encode(html)));
        self.screenshot(&file);
        self.resize(1280, 900);
        file
    }
}

impl Drop for Browser {
    /// Chromium ends, with its helpers, when its pipe closes.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}

pub(super) fn element(selector: &str) -> String {
    format!("document.querySelector({})", json!(selector))
}
