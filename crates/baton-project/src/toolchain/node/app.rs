//! The package script that serves the app.

use super::{Package, last_command};
use crate::toolchain::reach::Reach;

/// Development servers that take `--port`, and their flag for the address.
const SERVERS: [(&str, &str); 12] = [
    ("vite", "--strictPort --host"),
    ("next", "--hostname"),
    ("nuxt", "--host"),
    ("nuxi", "--host"),
    ("astro", "--host"),
    ("ng serve", "--host"),
    ("webpack serve", "--host"),
    ("webpack-dev-server", "--host"),
    ("parcel", "--host"),
    ("gatsby develop", "--host"),
    ("vue-cli-service serve", "--host"),
    ("http-server", "-a"),
];

impl Package<'_> {
    /// A script that is known to listen on `$PORT`. Waiting for any other would only time out.
    pub(super) fn app(&self) -> Option<String> {
        ["dev", "start", "serve"].into_iter().find_map(|script| {
            let body = self.script(script)?;
            let last = last_command(body);
            let server = SERVERS
                .iter()
                .find(|(phrase, _)| last.runs_phrase(phrase) && !last.has_any(&["build"]));
            if let Some((_, address)) = server {
                return Some(self.run(script, &format!("--port \"$PORT\" {address} 127.0.0.1")));
            }
            let reach = Reach::of(self.folder, body);
            let entry_reads_port = |file: &str| self.folder.top().peek(file).contains("env.PORT");
            let reads_port = body.contains("$PORT")
                || body.contains("${PORT")
                || reach.any(|command| {
                    ["react-scripts start", "craco start", "serve"]
                        .iter()
                        .any(|phrase| command.runs_phrase(phrase))
                })
                || (last.runs_phrase("nest start")
                    && self.folder.peek("src/main.ts").contains("env.PORT"))
                || reach.files.iter().any(|file| entry_reads_port(file));
            (reads_port && !body.contains("PORT="))
                .then(|| format!("BROWSER=none {}", self.run(script, "")))
        })
    }
}
