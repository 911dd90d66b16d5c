//! Supervision of plain commands.

use std::io::Read;
use std::net::TcpListener;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use baton_agents::{Cancel, Context, Environment, Exit, Job, Port, ProcessError, Warm};
use baton_testkit::{Scratch, is_alive, wait_until};

/// Leaves a process that has a session of its own, ignores SIGTERM and holds the output open.
const DAEMON: &str = r#"(stray detach sh -c 'trap "" TERM; echo $$ > p; mv p pid; exec sleep 600' &)
    until test -e pid; do sleep 0.01; done"#;

fn scratch() -> (Scratch, Context) {
    let scratch = Scratch::empty();
    let context = Context::new(scratch.repo(), scratch.env().collect());
    (scratch, context)
}

#[test]
fn passes_input_and_environment_and_keeps_the_order_of_output() {
    let (_scratch, mut context) = scratch();
    context.env.set("GREETING", "안녕");
    let job = Job::shell("echo $GREETING$CARGO; wc -c | tr -d ' ' >&2; echo end; exit 3")
        .stdin(vec![b'x'; 300_000]);
    let finished = job.run(&context).unwrap();
    assert_eq!((finished.exit, finished.output.as_str()), (Exit::Code(3), "안녕\n300000\nend\n"));
    assert_eq!(
        Job::shell("kill -9 $$").stdin(vec![0; 300_000]).run(&context).unwrap().exit,
        Exit::Signal(9)
    );
}

#[test]
fn tells_a_missing_program_from_a_missing_folder() {
    let (scratch, context) = scratch();
    assert!(matches!(Job::new(["no-such-program"]).run(&context), Err(ProcessError::NotFound(_))));
    let context = Context { workdir: scratch.path("gone"), ..context };
    assert!(matches!(Job::shell("true").run(&context), Err(ProcessError::Start { .. })));
}

#[test]
fn leftovers_end_with_the_command() {
    let (scratch, context) = scratch();
    assert!(Job::shell(DAEMON).run(&context).unwrap().exit.success());
    assert!(!is_alive(&scratch.read("pid")));
}

#[test]
fn warm_leftovers_live_until_the_handle_drops() {
    let (scratch, context) = scratch();
    let warm = Warm::new();
    assert!(Job::shell(DAEMON).keep_warm(&warm).run(&context).unwrap().exit.success());
    assert!(is_alive(&scratch.read("pid")));
    drop(warm);
    assert!(!is_alive(&scratch.read("pid")));
}

#[test]
fn the_deadline_holds_for_silent_chattering_and_stubborn_commands() {
    let (_scratch, context) = scratch();
    let context = Context { timeout: Some(Duration::from_millis(100)), ..context };
    for line in ["sleep 600", "yes", "trap '' TERM; sleep 600"] {
        assert_eq!(Job::shell(line).run(&context).unwrap().exit, Exit::TimedOut, "{line}");
    }
}

#[test]
fn cancelling_a_parent_token_ends_commands_and_sleeps() {
    let (scratch, context) = scratch();
    let run = Cancel::new();
    let context = Context { cancel: run.child(), ..context };
    thread::scope(|scope| {
        let command =
            scope.spawn(|| Job::shell(&format!("{DAEMON}; sleep 600")).run(&context).unwrap());
        wait_until("the daemon runs", || scratch.exists("pid"));
        run.cancel();
        assert_eq!(command.join().unwrap().exit, Exit::Cancelled);
    });
    assert!(!is_alive(&scratch.read("pid")));
    assert!(!context.cancel.sleep(Duration::from_secs(600)));
    assert_eq!(Job::shell("sleep 600").run(&context).unwrap().exit, Exit::Cancelled);
}

/// Runs one test of this binary in a process of its own, where it sees `INNER`.
fn in_own_process(scratch: &Scratch, test: &str) -> std::process::Child {
    let mut command = scratch.command(std::env::current_exe().unwrap());
    command.args(["--exact", test]).env("INNER", "1").stdout(Stdio::piped()).spawn().unwrap()
}

fn inner_context() -> Option<Context> {
    std::env::var_os("INNER")
        .map(|_| Context::new(std::env::current_dir().unwrap(), Environment::current()))
}

#[test]
fn nothing_outlives_a_killed_owner() {
    if let Some(context) = inner_context() {
        let warm = Warm::new();
        Job::shell(&format!("{DAEMON}; mv pid warm")).keep_warm(&warm).run(&context).unwrap();
        Job::shell(&format!("echo $$ > shell; {DAEMON}; sleep 600")).run(&context).unwrap();
        unreachable!("this process is killed");
    }
    let (scratch, _) = scratch();
    let mut owner = in_own_process(&scratch, "process::nothing_outlives_a_killed_owner");
    wait_until("both daemons run", || scratch.exists("shell") && scratch.exists("pid"));
    let alive = || ["warm", "shell", "pid"].map(|file| is_alive(&scratch.read(file)));
    assert_eq!(alive(), [true; 3]);
    owner.kill().unwrap();
    owner.wait().unwrap();
    wait_until("they have all ended", || alive() == [false; 3]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_gigabyte_of_output_leaves_memory_and_the_log_small() {
    if let Some(context) = inner_context() {
        let context = Context { log: Some("flood.log".into()), ..context };
        let finished = Job::shell("echo first; head -c 1000000000 /dev/zero; echo last")
            .run(&context)
            .unwrap();
        assert!(finished.output.starts_with("first\n") && finished.output.ends_with("last\n"));
        assert!(std::fs::metadata("flood.log").unwrap().len() < 9 << 20);
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let peak_kib: u32 = status
            .split("VmHWM:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap()
            .parse()
            .unwrap();
        return assert!(peak_kib < 20 << 10, "{peak_kib} KiB");
    }
    let (scratch, _) = scratch();
    let mut inner =
        in_own_process(&scratch, "process::a_gigabyte_of_output_leaves_memory_and_the_log_small");
    let mut output = String::new();
    inner.stdout.take().unwrap().read_to_string(&mut output).unwrap();
    assert!(inner.wait().unwrap().success() && output.contains("1 passed"), "{output}");
}

#[test]
fn a_service_is_awaited_on_its_port_and_stopped() {
    let (_scratch, context) = scratch();
    let port = Port::free().unwrap();
    let service =
        Job::new(["stray", "listen", &port.number().to_string()]).start(&context).unwrap();
    assert!(service.wait_for_port(port.number(), Duration::from_secs(60)));
    assert_eq!(service.stop().exit, Exit::Cancelled);
    TcpListener::bind(("127.0.0.1", port.number())).unwrap();

    let broken = Job::shell("echo no such script; exit 1").start(&context).unwrap();
    assert!(!broken.wait_for_port(Port::free().unwrap().number(), Duration::from_secs(60)));
    let finished = broken.stop();
    assert_eq!((finished.exit, finished.output.as_str()), (Exit::Code(1), "no such script\n"));
}

#[test]
fn a_port_is_given_once_while_it_is_held() {
    let held = Port::free().unwrap();
    let number = held.number();
    assert!(Port::claim(number).unwrap().is_none());
    drop(held);
    wait_until("the port is free again", || Port::claim(number).unwrap().is_some());
}
