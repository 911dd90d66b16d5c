//! What a run is doing, as it does it.

use baton_engine::{Activity, Entry, News, Record};
use serde_json::json;

use super::{note, print_json};

pub(crate) fn observer(json: bool) -> impl FnMut(&Record, News) + Send {
    move |record, news| match news {
        News::Recorded(entry) if json => drop(print_json(&event_line(&record.dir.name, entry))),
        News::Recorded(entry) => {
            let line =
                baton_documents::describe(&record.state, &entry.event, record.setup.language);
            line.iter().for_each(|line| note(line));
        }
        News::Activity(_, Activity::Waiting(why)) => note(why),
        News::Activity(..) => {}
    }
}

/// One line of the `--json` event stream.
pub(crate) fn event_line(run: &str, entry: &Entry) -> serde_json::Value {
    json!({ "run": run, "at": entry.at, "event": entry.event })
}
