use crate::{Edit, check_rows};

const CRATE: (&str, &str) = ("Cargo.toml", "[package]\nname = 'shop'");

#[test]
#[rustfmt::skip]
fn signatures() {
    check_rows(CRATE, "src/lib.rs", &[
        ("pub fn f() {} pub(crate) fn g() {} #[doc(hidden)] pub fn h() {}", "fn f() {}", "f"),
        ("pub fn f(a: u8) {}", "pub fn f(a: u16) {}", "f"),
        ("pub fn f(a: u8) {}", "pub const fn f(\n    mut b: u8,\n) { g() }", ""),
        ("pub fn f() {}", "pub unsafe fn f() {}", "f"),
        ("pub fn f() {}", "pub fn f() -> u8 {}", "f"),
        ("pub fn f<'a>(a: &'a str) -> Cow<'a, str> {}", "pub fn f(a: &str) -> std::borrow::Cow<'_, str> {}", ""),
        ("pub fn f<T>(a: T) where T: Read + Send {}", "pub fn f(a: impl Send + Read) {}", ""),
        ("pub fn f<T: Read>(a: T) {}", "pub fn f<T: Read + Send>(a: T) {}", "f"),
        ("pub fn f(a: String) {}", "pub fn f(a: impl Into<String>) {}", ""),
        ("pub struct A { pub x: u8, y: u8 }", "pub struct A { pub x: u8, pub z: u8, w: u8 }", ""),
        ("pub struct A { pub x: u8 }", "pub struct A { pub x: u8, pub y: u8 }", "A::y"),
        ("pub struct A(pub u8);", "pub struct A(pub u16);", "A::0"),
        ("pub enum E { A, B(u8) }", "pub enum E { B(u8), C }", "E::A"),
        ("#[derive(Clone, Debug)] pub struct A;", "pub struct A; impl fmt::Debug for A {}", "A::impl Clone"),
        ("pub struct A; trait T {} impl T for A {}", "pub struct A;", ""),
        ("pub struct A<T>(T); impl<T> A<T> { pub fn m(t: T) -> A<T> {} }", "pub struct A<T>(T); impl<U> A<U> { pub fn m(t: U) -> Self {} }", ""),
        ("pub struct A; impl A { pub fn m(&self) {} }", "pub struct A; impl A { pub fn m(&mut self) {} }", "A::m"),
        ("pub struct A; impl A { pub fn m(&mut self) {} }", "pub struct A; impl A { pub fn m(&self) {} }", ""),
        ("pub trait T {}", "pub trait T { fn a(); fn b() {} }", "T::a"),
        ("pub trait T: Sealed {}", "pub trait T: Sealed { fn a(); }", ""),
        ("#[macro_export] macro_rules! m { () => {} }", "fn f() {}", "m!"),
        ("pub fn f<T: Copy>(a: T) {}", "pub fn f(a: impl Clone) {}", ""),
        ("pub struct A; impl<K> From<Set<K>> for A {}", "pub struct A; impl<K, S> From<Set<K, S>> for A {}", ""),
        ("pub fn f<T: Iterator>(a: T) -> T::Item {}", "pub fn f<I: IntoIterator>(a: I) -> I::Item {}", ""),
        ("pub struct A<W> { pub w: W } impl<W> A<W> { pub fn m<N>(n: N) {} }", "pub enum E {} pub struct A { pub w: E } impl A { pub fn m(n: E) {} }", "A A::m A::w"),
        ("pub struct A { pub w: X } impl A { pub fn w(w: X) {} }", "pub struct A { pub w: X } impl A { pub fn w(w: Y) {} }", "A::w"),
        ("pub fn f(a: &str) {}", "pub fn f(a: &'static str) {}", "f"),
        ("pub const A: &'static str = \"\";", "pub const A: &str = \"\";", ""),
        ("cfg_net! { pub fn f() {} }", "cfg_net! { fn f() {} }", "f"),
        ("pub fn f<T>(a: T) where Uri: TryFrom<T> {}", "pub fn f<T: TryInto<Uri>>(a: T) {}", ""),
        ("pub struct A; unsafe impl Sync for A {}", "pub struct A;", ""),
        ("pub mod a { pub fn f() {} }", "fn g() {} pub mod a { pub use super::b::*; } mod b { pub fn f() {} }", ""),
    ]);
}

#[test]
fn follows_modules_and_reexports() {
    let files = [
        CRATE,
        ("src/lib.rs", "mod cart; pub mod io; pub use crate::cart::{Cart as Basket};"),
        ("src/cart.rs", "mod sums; pub struct Cart; pub fn unreachable() {}"),
        ("src/cart/sums.rs", "use super::Cart; impl Cart { pub fn total(&self) {} }"),
        ("src/io/mod.rs", "pub fn read() {}"),
    ];
    let broken = |edits| Edit::new(&files, edits).broken();
    assert_eq!(broken(&[("src/cart/sums.rs", "fn f() {}")]), ["Basket::total"]);
    assert_eq!(broken(&[("src/io/mod.rs", "pub fn read(a: u8) {}")]), ["io::read"]);
    assert!(
        broken(&[
            ("src/cart/sums.rs", ""),
            ("src/cart.rs", "pub struct Cart; impl Cart { pub fn total(&self) {} }")
        ])
        .is_empty()
    );
}

#[test]
fn a_program_promises_nothing() {
    let files = [CRATE, ("src/main.rs", "pub mod a;"), ("src/a.rs", "pub fn f() {}")];
    assert!(Edit::new(&files, &[("src/a.rs", "fn g() {}")]).broken().is_empty());
}

#[test]
fn what_moves_into_a_macro_is_unverified() {
    let files =
        [CRATE, ("src/lib.rs", "pub struct A; impl Debug for A {} impl A { pub fn m() {} }")];
    let report = Edit::new(
        &files,
        &[("src/lib.rs", "pub struct A; show!(Debug, A); impl A { gated! { pub fn m() {} } }")],
    )
    .api();
    assert_eq!((report.changes.len(), report.unverified.len()), (0, 1));
}

#[test]
fn an_edited_macro_that_declares_names_is_unverified() {
    let before = "macro_rules! m { ($n:ident) => {\n pub fn $n(a: u8) {}\n} } m!(f);";
    let report = Edit::new(
        &[CRATE, ("src/lib.rs", before)],
        &[("src/lib.rs", &before.replace("u8", "u16"))],
    )
    .api();
    assert_eq!(report.unverified[0].reason, "a macro that declares public names changed");
}
