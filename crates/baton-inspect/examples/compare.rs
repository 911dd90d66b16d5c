//! Compares the public API of two folders, and prints the report as JSON.
//!
//! `cargo run -p baton-inspect --example compare -- OLD NEW [ENTRY…]`

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::Path;
use std::{env, fs, io};

use baton_inspect::Change;

type Files = BTreeMap<String, Vec<u8>>;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [old, new, entries @ ..] = arguments.as_slice() else {
        return Err("usage: compare OLD NEW [ENTRY…]".into());
    };
    let (mut before, mut after) = (Files::new(), Files::new());
    load(Path::new(old), "", &mut before)?;
    load(Path::new(new), "", &mut after)?;
    let changed: BTreeSet<_> = before
        .keys()
        .chain(after.keys())
        .filter(|path| before.get(*path) != after.get(*path))
        .collect();
    let report = Change::new(&before, &after, changed).api(entries)?;
    Ok(serde_json::to_writer_pretty(io::stdout(), &report)?)
}

fn load(folder: &Path, prefix: &str, files: &mut Files) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_file() {
            files.insert(format!("{prefix}{name}"), fs::read(entry.path())?);
        } else if entry.file_type()?.is_dir()
            && ![".git", "node_modules", "target"].contains(&name.as_str())
        {
            load(&entry.path(), &format!("{prefix}{name}/"), files)?;
        }
    }
    Ok(())
}
