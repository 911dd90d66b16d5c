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
#[rustfmt::skip]
fn lifetimes_bounds_and_threads() {
    check_rows(CRATE, "src/lib.rs", &[
        ("pub struct A(u8);", "pub struct A<'a>(&'a u8);", "A"),
        ("pub struct A<'a>(&'a str); impl<'a> A<'a> { pub fn m(&self) -> &'a str {} }", "pub struct A<'a>(&'a str); impl A<'_> { pub fn m(&self) -> &str {} }", "A::m"),
        ("pub fn f<'a>(a: &'a str, b: &str) -> &'a str {}", "pub fn f<'a>(a: &'a str, b: &'a str) -> &'a str {}", "f"),
        ("pub fn f(a: &str) -> Iter {}", "pub fn f(a: &str) -> Iter<'_> {}", ""),
        ("pub struct A<T>(T); impl<T> Clone for A<T> {}", "#[derive(Clone)] pub struct A<T>(T);", "A::impl Clone"),
        ("#[derive(Clone)] pub struct A<T>(T);", "pub struct A<U>(U); impl<U: Clone> Clone for A<U> {}", ""),
        ("pub fn f() -> std::io::Error {}", "pub struct Error; pub fn f() -> Error {}", "f"),
        ("pub struct A; impl From<A> for String {}", "pub struct A;", "A::impl From<A> for String"),
        ("pub trait T {} impl T for [u8] {}", "pub trait T {}", "T::impl T for [u8]"),
        ("pub trait T {} impl T for u8 {}", "pub trait T {} impl<N: Copy> T for N {}", "?T::impl T for u8"),
        ("pub struct A { x: u8 }", "pub struct A { pub x: u8 }", ""),
        ("pub struct A { pub x: B, y: u8 }", "pub struct A { y: u8 } impl A { pub fn x(&self) -> B {} }", "A::x"),
        ("#[derive(Clone)] pub struct A(u8); impl A { pub fn m(a: u8) {} }", "#[derive(Clone)] pub struct A<N = u8>(N); impl<N: Num> A<N> { pub fn m(a: N) {} }", ""),
        ("pub fn f(a: Range<u8>) {}", "pub fn f(a: impl RangeBounds<u8>) {}", "?f"),
        ("pub fn f(a: &Vec<u8>) {}", "pub fn f(a: &[u8]) {}", "?f"),
        ("pub struct A<T, U>(T, U); impl<T: Eq> Eq for A<T, T> {}", "#[derive(Eq)] pub struct A<T, U>(T, U);", ""),
        ("pub mod f { pub fn g() {} } pub fn f() {}", "pub fn f() {}", "f::g"),
        ("pub fn f(a: &mut File) {}", "pub fn f(a: &mut dyn Write) {}", "?f"),
        ("pub struct A; impl Into<String> for A {}", "pub struct A; impl From<A> for String {}", ""),
        ("pub trait T {}", "pub trait T: Clone { fn a(); }", "T T::a"),
        ("pub struct A; impl A { pub fn m() -> Id {} }", "pub struct A<B = C>(B); impl<B: D> A<B> { pub fn m() -> B::Id {} }", "A ?A::m"),
        ("pub struct E; pub fn f() -> E {}", "pub struct E; pub fn f() -> crate::E {}", ""),
        ("pub struct A(Arc<u8>);", "pub struct A(Rc<u8>);", "?A"),
        ("pub fn f() {}", "#[cfg(feature = \"net\")] pub fn f() {}", "?f"),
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
fn a_move_to_a_later_edition_breaks_nothing() {
    let files = [
        CRATE,
        ("src/lib.rs", "pub mod a; pub mod b;"),
        ("src/a.rs", "pub struct A;"),
        ("src/b.rs", "use a::A; pub fn f() -> A {}"),
    ];
    let edit = ("src/b.rs", "use crate::a::A; pub fn f() -> A {}");
    assert_eq!(Edit::new(&files, &[edit]).api().changes, []);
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
#[rustfmt::skip]
fn a_files_own_macros_are_expanded() {
    let with = |calls: &str| format!("{calls}
        macro_rules! get {{
            () => {{}};
            ($($(#[$m:meta])* $v:vis $name:ident: $t:ty),+ $(,)?) => {{ $(
                /// A getter
                $(#[$m])* $v fn $name(&self) -> $t {{ $crate::make() }}
            )+ }};
        }}
        macro_rules! id {{ ($name:ident($($t:ty),*)) => {{
            #[derive(Clone)] pub struct $name($(pub $t),*); impl $name {{ get!(pub len: usize); }}
        }} }}");
    let methods = |calls: &str| with(&format!("pub struct A; impl A {{ {calls} }}"));
    check_rows(CRATE, "src/lib.rs", &[
        (&methods("get!(pub a: Map<u8, Vec<u8>>, pub b: u8);"), &methods("get!(pub a: Map<u8, Vec<u16>>, b: u8,);"), "A::a A::b"),
        (&methods("get! { #[doc(hidden)] pub a: u8, pub b: &'static str }"), &methods("get!();"), "A::b"),
        (&methods("pub fn a(&self) -> u8 {}"), &methods("get!(pub a: u8);"), ""),
        (&with("id!(B(u8, u8)); id!(C());"), &with("id!(B(u8, u16));"), "B::1 C"),
        (&with("id!(B());"), &with("#[derive(Clone)] pub struct B();"), "B::len"),
    ]);
}

#[test]
fn a_macro_that_never_stops_growing_is_left_unexpanded() {
    let grow = "macro_rules! m { ($($t:tt)*) => { $(m!($t $t $t $t $t $t $t $t $t $t);)* } }";
    let before = format!("{grow} m!(a b c); pub fn f() {{}}");
    let edit = Edit::new(&[CRATE, ("src/lib.rs", &before)], &[("src/lib.rs", grow)]);
    assert_eq!(edit.api().changes[0].name, "f");
}

#[test]
fn an_edit_that_involves_another_files_macro_is_unverified() {
    let definition = "macro_rules! m { ($n:ident) => {\n pub fn $n(a: u8) {}\n} }";
    let files = [CRATE, ("src/m.rs", definition), ("src/lib.rs", "mod m; m!(f);")];
    for edit in [("src/m.rs", &*definition.replace("u8", "u16")), ("src/lib.rs", "mod m; m!(g);")] {
        let report = Edit::new(&files, &[edit]).api();
        assert_eq!(report.unverified[0].reason, "a macro that may declare public names changed");
    }
}
