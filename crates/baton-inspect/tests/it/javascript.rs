use crate::{Edit, check_rows};

const BUILT: (&str, &str) =
    ("package.json", r#"{"name":"shop","main":"dist/index.js","types":"dist/index.d.ts"}"#);
const PLAIN: (&str, &str) = ("package.json", r#"{"name":"shop","main":"index.js"}"#);

#[test]
#[rustfmt::skip]
fn typescript_signatures() {
    check_rows(BUILT, "src/index.ts", &[
        ("export function f(a: string) {}", "function f(a: string) {}", "f"),
        ("export function f(a: string) {}", "export function f(a: number) {}", "f"),
        ("export function f(a: string) {}", "export function f(a: string, b: number) {}", "f"),
        ("export function f(a: string) {}", "export function f(a: string, b?: number, c = 1) {}", ""),
        ("export function f(a: string) {}", "export const f = (\n  b: string | number, // why\n) => { g() }", ""),
        ("export function f(a?: string) {}", "export function f(a: string) {}", "f"),
        ("export function f(): string {}", "export function f(): string | null {}", "f"),
        ("export function f() { return 1 }", "export async function f() { return 1 }", "f"),
        ("var app = (module.exports = {})\napp.use = function () {}\napp.get = 1", "var app = (module.exports = {})\napp.get = 1", "use"),
        ("export function f() { return g() }", "export async function f() { return await g() }", ""),
        ("export function f<T>(a: T[]): T {}", "export function f<U>(a: Array<U>): U {}", ""),
        ("export function f(a: 1): 1; export function f(a: 2): 2; export function f(a) {}", "export function f(a: 1): 1; export function f(a) {}", "f"),
        ("export default function f(a) {}", "const g = (a) => {}; export default g", ""),
        ("export default function f(a) {}", "export function f(a) {}", "default"),
        ("export class A { m() {} private p() {} }", "export class A { n() {} }", "A.m"),
        ("export class A { m() {} }", "class B { m() {} } export class A extends B {}", ""),
        ("export class A {}", "export class A { constructor(x: number) {} }", "A.constructor"),
        ("export class A { constructor(public x: number) {} }", "export class A { get x(): number {} constructor(x: number) {} }", ""),
        ("export interface A { x: 1; y?: 2 }", "export type A = { y?: 2, x: 1, z?: 3 }", ""),
        ("export interface A { x?: string }", "export interface A { x: string }", "A.x"),
        ("interface O { a: 1 } export function f(o: O) {}", "interface O { a: 1; b: 2 } export function f(o: O) {}", "O.b"),
        ("interface O { a: 1 } export function f(): O {}", "interface O { a: 1; b: 2 } export function f(): O {}", ""),
        ("export type A = 'a' | 'b'", "export type A =\n | \"b\"\n | \"a\"\n | \"c\";", ""),
        ("export type A = 'a' | 'b'", "export type A = 'a'", "A"),
        ("export enum E { A, B }", "export enum E { A, C }", "E.B"),
        ("export namespace N { export const a = 1 }", "export namespace N { const a = 1 }", "N.a"),
        ("export const api = { get(a) {}, put() {} }", "export const api = { get: (a) => {} }", "api.put"),
        ("export function f(a?: boolean): void", "export function f(o?: { a: 1 }): void; export function f(a: boolean): void", ""),
        ("export function f(o: O) {}", "export function f(o: Partial<O>) {}", ""),
        ("export function f(): (K | V)[] {}", "export function f(): [K, V] {}", ""),
        ("export function f(a = 1) {}", "export function f(a = 1, b) {}", ""),
        ("export interface R { a: 1 } export function f(): R {}", "export interface R { a?: 1 } export function f(): R {}", "R.a"),
        ("export interface O { a: 1 } export function f(o: O) {}", "export interface O { a?: 1 } export function f(o: O) {}", ""),
        ("export class A { x: string }", "export class A { x: string | null }", "A.x"),
        ("/** @internal */ export function f() {}", "export {}", ""),
        ("export interface P { onSend: (a: 1) => void }", "export interface P { onSend: (a: 1, b: 2) => void }", ""),
        ("export interface S { send: (a: 1) => void }", "export interface S { send: (a: 1, b: 2) => void }", "S.send"),
        ("export type P = { a: 1 } & Base", "export interface P extends Base { a: 1 }", ""),
        ("export type L = [string]", "export type L<T = string> = [T]", ""),
        ("interface O { a: 1 } export function f(o: Partial<O>) {}", "interface O { a: 1; b: 2 } export function f(o: Partial<O>) {}", ""),
        ("class B { m() {} } export class A extends B {} export { B }", "class B {} export class A extends B {} export { B }", "B.m"),
    ]);
}

#[test]
#[rustfmt::skip]
fn commonjs_exports() {
    check_rows(PLAIN, "index.js", &[
        ("function f(a) {} module.exports = { f }", "function f(a, b) {} module.exports = { f }", "f"),
        ("function f(a) {} module.exports = { f }", "exports.f = (a, b = 1) => {}", ""),
        ("function f(a) {} module.exports = { f }", "export function f(a) {}", ""),
        ("exports.f = function () {}; exports.g = 1", "module.exports.f = function () {}", "g"),
        ("module.exports = function f(a, b) {}", "module.exports = function f(b, a) {}", "default"),
        ("function A() {} A.prototype.m = function () {}; exports.A = A", "function A() {} exports.A = A", "A.m"),
        ("const api = {}; api.f = () => {}; module.exports = api", "const api = {}; module.exports = api", "f"),
        ("var app = module.exports = {}; app.f = function (a) {}", "var app = module.exports = {}", "f"),
    ]);
}

#[test]
fn follows_reexports_and_lets_names_move_behind_them() {
    let files = [
        BUILT,
        ("src/index.ts", "export * from './cart'; export { pay as checkout } from './pay.js'"),
        ("src/cart/index.ts", "export { total } from './total'"),
        (
            "src/cart/total.ts",
            "export function total(items: Item[]) {}\nexport function helper(a) {}",
        ),
        ("src/pay.ts", "export function pay(sum: number) {}"),
    ];
    let broken = |edits| Edit::new(&files, edits).broken();
    assert_eq!(broken(&[("src/pay.ts", "export function pay(sum: string) {}")]), ["checkout"]);
    assert_eq!(broken(&[("src/cart/index.ts", "")]), ["total"]);
    assert!(broken(&[("src/cart/total.ts", "export function total(items: Item[]) {}")]).is_empty());
    let moved =
        [("src/cart/total.ts", ""), ("src/cart/index.ts", "export function total(all: Item[]) {}")];
    assert!(broken(&moved).is_empty());
}

#[test]
fn reports_the_place_and_both_signatures() {
    let files = [
        PLAIN,
        ("index.js", "module.exports = { ...require('./a') }"),
        ("a.js", "exports.f = (a) => { a }"),
    ];
    let report = Edit::new(&files, &[("a.js", "\nexports.f = (a, b) => { a }")]).api();
    let change = &report.changes[0];
    assert_eq!((change.path.as_str(), change.line, change.symbol.as_str()), ("a.js", 2, "f"));
    assert_eq!(
        (change.before.as_str(), change.after.as_deref()),
        ("exports.f = (a)", Some("exports.f = (a, b)"))
    );
    assert_eq!(change.reason, "parameter `b` is new and required");
}

#[test]
fn subpaths_are_entry_points() {
    let manifest = r#"{"name":"a","exports":{"./x":"./dist/x.js","./all/*":{"import":"./dist/esm/all/*.js"}}}"#;
    let files = [
        ("package.json", manifest),
        ("src/x.ts", "export const x = 1"),
        ("src/all/y.ts", "export const y = 1"),
    ];
    assert_eq!(Edit::new(&files, &[("src/all/y.ts", "export {}")]).broken(), ["all/y.y"]);
    assert_eq!(
        Edit::new(&files, &[("package.json", r#"{"name":"a","exports":{"./x":"./dist/x.js"}}"#)])
            .broken(),
        ["all/y.y"]
    );
}

#[test]
fn an_application_promises_nothing_unless_told() {
    let files = [
        ("package.json", r#"{"name":"app","private":true}"#),
        ("src/index.ts", "export const a = 1"),
    ];
    let edit = Edit::new(&files, &[("src/index.ts", "export const b = 1")]);
    assert!(edit.broken().is_empty());
    assert_eq!(edit.change().api(&["src/*.ts".to_owned()]).unwrap().changes[0].name, "a");
}

#[test]
fn lists_what_it_cannot_read() {
    let files = [BUILT, ("src/index.ts", "export function f() {}"), ("main.go", "package main")];
    let report = Edit::new(
        &files,
        &[("src/index.ts", "export function f( {{"), ("main.go", "package x"), ("a.md", "x")],
    )
    .api();
    assert_eq!(report.changes, []);
    assert_eq!(
        report.unverified.iter().map(|it| it.path.as_str()).collect::<Vec<_>>(),
        ["main.go", "src/index.ts"]
    );
}

#[test]
fn cycles_end() {
    let files = [
        BUILT,
        ("src/index.ts", "export * from './a'"),
        ("src/a.ts", "export * from './index'; export type T = T[] | 1"),
    ];
    assert_eq!(
        Edit::new(&files, &[("src/a.ts", "export * from './index'; export type T = T[]")]).broken(),
        ["T"]
    );
}

#[test]
fn a_computed_type_is_unverified() {
    let files = [BUILT, ("src/index.ts", "export function f(a: A['b']) {}")];
    let report = Edit::new(&files, &[("src/index.ts", "export function f(a: string) {}")]).api();
    assert_eq!((report.changes.len(), report.unverified.len()), (0, 1));
}

#[test]
fn code_and_the_declarations_beside_it_both_count() {
    let files = [
        PLAIN,
        ("index.js", "exports.f = 1"),
        ("index.d.ts", "export const f: 1; export type T = 1"),
    ];
    assert_eq!(Edit::new(&files, &[("index.js", "exports.g = 1")]).broken(), ["f"]);
    assert_eq!(
        Edit::new(&files, &[("index.js", "exports.g = 1"), ("index.d.ts", "export {}")]).broken(),
        ["T", "f"]
    );
}
