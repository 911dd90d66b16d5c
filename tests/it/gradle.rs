//! A real Gradle project, with no configuration, under confinement.

use crate::rig::*;

/// It takes JUnit from a folder, since tests have no network.
const BUILD: &str = "plugins { id 'java' }
println 'daemon ' + ProcessHandle.current().pid()
dependencies { testImplementation fileTree('JARS') { include 'junit4.jar', 'junit-4*.jar', 'hamcrest*.jar' } }
";
const TESTS: &str = "import org.junit.*;
public class ShopTest {
    @Test public void large() { Assert.assertTrue(Shop.total() > 9); }
    @Test public void total() { Assert.assertTrue(Shop.total() > 0); }
}
";
const SHOP: &str = "src/main/java/Shop.java";

fn shop(total: i32) -> String {
    format!("class Shop {{ static int total() {{ return {total}; }} }}\n")
}

#[test]
#[ignore = "needs Gradle: cargo xtask test"]
fn junit_results_tell_a_new_failure_from_an_old_one_and_the_daemon_ends_with_the_run() {
    let project =
        bare_project(Host::Command).with_tools(&["gradle", "java", "xargs", "readlink", "expr"]);
    let jars = std::env::var("BATON_TEST_JUNIT").expect("`cargo xtask test` finds JUnit 4");
    project.write("settings.gradle", "rootProject.name = 'shop'\n");
    project.write("build.gradle", BUILD.replace("JARS", &jars));
    project.write(SHOP, shop(1));
    project.write("src/test/java/ShopTest.java", TESTS);
    project.configure(Host::Command, "");
    project.commit("Add the shop");
    project.play(
        Script::new()
            .on("develop", [write(SHOP, shop(-1))])
            .on("develop", [write(SHOP, shop(2))])
            .on("develop", [write(SHOP, shop(10))]),
    );

    project.start("quick", &[]).assert_code(3).assert_says("ShopTest");
    assert_eq!((project.waiting(), project.calls().len()), ("failing_before".into(), 2));
    assert!(project.calls()[1].brief.contains("ShopTest > total FAILED"));
    let logs = project.run("sh", &["-c", "cat .git/baton/runs/demo/checks/*/*.log"]).stdout;
    let mut daemons: Vec<&str> =
        logs.lines().filter_map(|line| line.strip_prefix("daemon ")).collect();
    assert!(daemons.len() >= 4, "{logs}");
    daemons.dedup();
    let [pid] = daemons[..] else { panic!("one daemon should stay warm, not {daemons:?}") };
    wait_until("the daemon to end", || !baton_testkit::is_alive(pid));

    project.baton(&["answer", "retry"]).assert_code(0);
    assert_eq!(project.status()["outcome"], "approved");
    assert_eq!(project.git(&["diff", "--name-only", "HEAD", "baton/demo"]), SHOP);
}
