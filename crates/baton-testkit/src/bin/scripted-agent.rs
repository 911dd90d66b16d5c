//! An agent that speaks the command protocol and does what the test tells it.
//!
//! The script and the record of calls stay in the test's process, so both work under confinement.
//! `scripted-agent mcp NAME` is an MCP server instead, whose tool `greet` answers "NAME says $GREETING".
//! It uses the standard library alone, as the build script compiles it with plain `rustc`.

#[path = "../wire.rs"]
mod wire;

use std::io::{self, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, exit};
use std::{env, fs};

fn main() -> io::Result<()> {
    if let [_, mode, name] = &env::args().collect::<Vec<_>>()[..]
        && mode == "mcp"
    {
        return serve_mcp(name);
    }
    let variable =
        |name: &str| env::var(name).map_err(|_| io::Error::other(format!("{name} is not set")));
    let stream = TcpStream::connect(variable(wire::ADDRESS_VARIABLE)?)?;
    stream.set_nodelay(true)?;
    let model = variable("BATON_MODEL").unwrap_or_default();
    wire::send(&stream, &[&variable("BATON_STEP")?, &io::read_to_string(io::stdin())?, &model])?;
    let mut orders = BufReader::new(&stream);
    loop {
        let order = wire::receive(&mut orders)?;
        let result = match order.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["write", path, text] => write(path, text),
            ["edit", path, old, new] => edit(path, old, new),
            ["read", path] => fs::read_to_string(path),
            ["shell", line] => shell(line),
            ["usage", json] => write(&variable("BATON_USAGE")?, json),
            ["flood", mebibytes] => flood(mebibytes),
            ["exit", code] => exit(code.parse().map_err(io::Error::other)?),
            _ => return Err(io::Error::other("the test has gone")),
        };
        wire::send(&stream, &[&result.unwrap_or_else(|error| error.to_string())])?;
    }
}

fn write(path: &str, text: &str) -> io::Result<String> {
    Path::new(path).parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text).map(|()| String::new())
}

fn edit(path: &str, old: &str, new: &str) -> io::Result<String> {
    let text = fs::read_to_string(path)?;
    if text.contains(old) {
        write(path, &text.replacen(old, new, 1))
    } else {
        Err(io::Error::other("nothing to replace"))
    }
}

fn shell(line: &str) -> io::Result<String> {
    // A file, since a pipe would be held open by whatever the line leaves running.
    let path = env::temp_dir().join(format!("scripted-agent-{}.out", std::process::id()));
    let file = fs::File::create(&path)?;
    Command::new("/bin/sh").args(["-c", line]).stdout(file.try_clone()?).stderr(file).status()?;
    let output = fs::read(&path)?;
    fs::remove_file(path)?;
    io::stdout().write_all(&output)?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}

fn flood(mebibytes: &str) -> io::Result<String> {
    let mebibyte = format!("{}\n", "넘침 flood ".repeat(78)).repeat(1034);
    (0..mebibytes.parse().map_err(io::Error::other)?)
        .try_for_each(|_: u32| io::stderr().write_all(mebibyte.as_bytes()))?;
    Ok(String::new())
}

/// Knows just enough JSON for the requests that hosts send, whose ids are numbers or plain strings.
fn serve_mcp(name: &str) -> io::Result<()> {
    for line in io::stdin().lines() {
        let line = line?;
        let field = |key: &str| line.split_once(&format!("\"{key}\":"))?.1.split([',', '}']).next();
        let Some(id) = field("id") else { continue };
        let answer = match field("method").unwrap_or_default().trim_matches('"') {
            "initialize" => {
                let version = field("protocolVersion").unwrap_or_default();
                let about = r#""capabilities":{"tools":{}},"serverInfo":{"name":"scripted","version":"1"}"#;
                format!(r#""result":{{"protocolVersion":{version},{about}}}"#)
            }
            "tools/list" => r#""result":{"tools":[{"name":"greet","description":"Greets","inputSchema":{"type":"object"}}]}"#.into(),
            "tools/call" => {
                let greeting = env::var("GREETING").unwrap_or_default();
                format!(r#""result":{{"content":[{{"type":"text","text":"{name} says {greeting}"}}]}}"#)
            }
            _ => r#""error":{"code":-32601,"message":"Method not found"}"#.to_owned(),
        };
        writeln!(io::stdout(), r#"{{"jsonrpc":"2.0","id":{id},{answer}}}"#)?;
    }
    Ok(())
}
