use crate::{Edit, check_rows};

const LIBRARY: (&str, &str) = ("build.gradle.kts", "plugins { `maven-publish` }");

#[test]
#[rustfmt::skip]
fn signatures() {
    check_rows(LIBRARY, "src/main/kotlin/A.kt", &[
        ("package a.b\nfun f() {}\nprivate fun g() {}\n", "package a.b\ninternal fun f() {}\n", "a.b.f"),
        ("fun f(a: Int) {}\n", "fun f(a: Int?, b: Int = 1): Unit {\n g()\n}\n", ""),
        ("fun f(a: Int) {}\n", "fun f(a: Int, b: Int) {}\n", "f"),
        ("fun f(a: Int) {}\n", "fun f(b: Int) {}\n", "f"),
        ("fun f(a: Int) {}\n", "fun f(a: String) {}\nfun f(a: Int) {}\n", ""),
        ("fun f(): Int = 1\n", "fun f(): Int? = 1\n", "f"),
        ("fun f() {}\n", "suspend fun f() {}\n", "f"),
        ("fun String.f() {}\n", "fun Int.f() {}\n", "f"),
        ("fun f(done: () -> Unit) {}\n", "fun f(a: Int = 1, done: () -> Unit) {}\n", ""),
        ("fun f(done: () -> Unit) {}\n", "fun f(done: (Int) -> Unit) {}\n", "f"),
        ("data class A(val x: Int)\n", "data class A(val x: Int, val y: Int = 0)\n", ""),
        ("data class A(val x: Int)\n", "data class A(val x: Int, val y: Int)\n", "A.constructor"),
        ("class A(var x: Int)\n", "class A(val x: Int)\n", "A.x"),
        ("class A\n", "class A(x: Int = 0)\n", ""),
        ("class A\n", "class A private constructor()\n", "A.constructor"),
        ("class A {\n val x: Int = 1\n}\n", "class A {\n val x: Int? = 1\n}\n", "A.x"),
        ("open class A\n", "class A\n", "A"),
        ("class A {\n companion object {\n fun of() {}\n }\n}\n", "class A {\n companion object {\n }\n}\n", "A.Companion.of"),
        ("interface I {\n}\n", "interface I {\n fun a()\n fun b() {}\n val c: Int\n  get() = 1\n}\n", "I.a"),
        ("enum class E { A, B }\n", "enum class E { A, C }\n", "E.B"),
    ]);
}

#[test]
fn a_name_may_move_within_its_package() {
    let files = [LIBRARY, ("src/A.kt", "package a\nfun f() {}\n")];
    assert!(
        Edit::new(&files, &[("src/A.kt", ""), ("src/B.kt", "package a\nfun f() {}\n")])
            .broken()
            .is_empty()
    );
    assert_eq!(Edit::new(&files, &[("src/A.kt", "package b\nfun f() {}\n")]).broken(), ["a.f"]);
}

#[test]
fn the_modules_of_an_application_promise_nothing() {
    let files = [
        ("app/build.gradle.kts", "id(\"com.android.application\")"),
        ("core/build.gradle.kts", "id(\"com.android.library\")"),
        ("core/A.kt", "fun f() {}\n"),
    ];
    let edit = Edit::new(&files, &[("core/A.kt", "fun g() {}\n")]);
    assert!(edit.broken().is_empty());
    assert_eq!(edit.change().api(&["core".to_owned()]).unwrap().changes[0].name, "f");
}
