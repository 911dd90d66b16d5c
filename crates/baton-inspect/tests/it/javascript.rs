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
        ("export class A { constructor(public x: number) {} }", "export class A { get x(): number {} constructor(x: number) {} }", "?A.x"),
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
#[rustfmt::skip]
fn a_type_is_judged_by_the_way_that_its_values_travel() {
    check_rows(BUILT, "src/index.ts", &[
        ("export interface K { a: string }", "export interface K { a?: string }", "K.a"),
        ("export interface K { a: 'x' }", "export interface K { a: string }", "K.a"),
        ("export type K = { a: string }", "export type K = { a: string | number }", "K.a"),
        ("export interface K { a: 'x' | 'y' }", "export interface K { a: 'x' | 'y' | 'z' }", ""),
        ("export interface K { a: 1 }", "export interface K { a: 1; b: 2 }", "?K.b"),
        ("export interface K { m(): 1 }", "export interface K { m?(): 1 }", "K.m"),
        ("export interface K { a: A['b'] }", "export interface K { a?: A['b'] }", "K.a"),
        ("export interface K { f: () => 1 }", "export interface K { f: (() => 1) | null }", "K.f"),
        ("export interface K { [key: string]: 1 }", "export type K = Record<string, 1>", ""),
        ("export type K<T = 1> = T[]", "export type K<T> = T[]", "K"),
        ("export function f(a: 1[]): readonly 1[] {}", "export function f(a: readonly 1[]): 1[] {}", ""),
        ("export function f(): 1[] {}", "export function f(): readonly 1[] {}", "f"),
        ("export function f(): Response {}", "interface R extends Response {} export function f(): R {}", ""),
        ("interface A { a?: 1 } export function f(o: A) {}", "interface A { a?: 1 } export function f(o: A & { b?: 2 }) {}", ""),
        ("export type F = (a: 1) => string", "export type F = (a: 1) => 'x'", "F"),
        ("type F = (a: 1) => void; export function on(f: F) {}", "type F = (a: 1, b: 2) => void; export function on(f: F) {}", ""),
        ("type F = (a: 1) => void; export function make(): F {}", "type F = (a: 1, b: 2) => void; export function make(): F {}", "F"),
        ("export type Id = string", "export type Id = string | undefined", "Id"),
        ("export const a: string = f()", "export const a: string | null = f()", "a"),
        ("interface K { a: 1 } interface R { k: K[] } export function f(): R {}", "interface K { a?: 1 } interface R { k: K[] } export function f(): R {}", "K.a"),
        ("export interface K { a: 1 } interface O { k: K } export function f(o: O) {}", "export interface K { a?: 1 } interface O { k: K } export function f(o: O) {}", ""),
        ("export interface E { a: 1 } export function f(c: (e: E) => void) {}", "export interface E { a?: 1 } export function f(c: (e: E) => void) {}", "E.a"),
        ("export interface R { a?: 1 } export function f(): R {}", "export interface R { a: 1 } export function f(): R {}", ""),
        ("export interface O { m(): 1 } export function f(o: O) {}", "export interface O { m(): 1; n(): 2 } export function f(o: O) {}", "O.n"),
    ]);
}

#[test]
#[rustfmt::skip]
fn constructors_supertypes_and_accessors() {
    check_rows(BUILT, "src/index.ts", &[
        ("export class A extends Error {}", "export class A extends Error { constructor(m: string) { super(m) } }", "A.constructor"),
        ("export class A extends Error {}", "export class A extends Error { constructor(m?: string) { super(m) } }", ""),
        ("export class A extends Error {}", "export class A extends TypeError {}", ""),
        ("export class A extends EventEmitter {}", "export class A extends EventTarget {}", "A"),
        ("export class A { size() {} }", "export class A { get size() { return 1 } }", "A.size"),
        ("export class A { get size() { return 1 } }", "export class A { size() {} }", "A.size"),
        ("export class A { get a(): 1 {} set a(v) {} }", "export class A { get a(): 1 {} }", "A.a"),
        ("export class A { get a(): 1 {} set a(v) {} }", "export class A { get a(): 2 {} set a(v) {} }", "A.a"),
        ("export class A { get a(): 1 {} set a(v) {} }", "export class A { a: 1 }", ""),
        ("export class A { a: 1 }", "export class A { readonly a: 1 }", "A.a"),
        ("export function f(): R {}", "export function f(): Readonly<R> {}", "?f"),
        ("declare namespace A { interface O {} } declare class A { m(): 1 } export = A", "export interface O {} export default class A { m(): 1 }", "O"),
        ("export function f(a: any) {}", "export function f(a: string) {}", "f"),
        ("export function f(): any {}", "export function f(): unknown {}", "f"),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_cannot_be_shown_compatible_is_listed() {
    check_rows(BUILT, "src/index.ts", &[
        ("export function f(a: A['b']) {}", "export function f(a: string) {}", "?f"),
        ("export function f(a: A['b']) {}", "export function f(a: A['b'], c?: 1) {}", ""),
        ("export function f(a: A['b']) {}", "export function f(a: string, c: 1) {}", "f"),
        ("export function f(): string {}", "export function f() { return g.h() }", "?f"),
        ("export function f(a = A) {}", "export function f(a = B) {}", "?f"),
        ("export function f(a) {}", "export const f = wrap(g)", "?f"),
        ("export function f(a) {}", "export { f } from 'other'", "?f"),
        ("export interface A extends Omit<B, 'a'> {}", "export interface A extends Omit<B, 'b'> {}", "?A"),
        ("export class A { m() {} }", "export class A extends Other {}", "?A.m"),
    ]);
}

#[test]
fn compiled_code_is_judged_by_its_declarations() {
    let manifest = r#"{"name":"a","main":"lib/a.cjs","types":"lib/index.d.ts"}"#;
    let built = |code| format!("{code}\n//# sourceMappingURL=a.cjs.map");
    let files = [
        ("package.json", manifest),
        ("lib/a.cjs", &built("exports.f = (a = 1) => {}")),
        ("lib/index.d.ts", "export function f(a?: number): void"),
    ];
    let edit = ("lib/a.cjs", &*built("exports.f = (a) => {}"));
    assert!(Edit::new(&files, &[edit]).broken().is_empty());
    assert_eq!(Edit::new(&files, &[edit, ("lib/index.d.ts", "export {}")]).broken(), ["f"]);
}

#[test]
fn updated_declarations_say_what_is_optional_in_untyped_code() {
    let files =
        [PLAIN, ("index.js", "exports.f = (a) => {}"), ("index.d.ts", "export function f(a: 1)")];
    let code = ("index.js", "exports.f = (a, b) => {}");
    assert_eq!(Edit::new(&files, &[code]).broken(), ["f"]);
    let report = Edit::new(&files, &[code, ("index.d.ts", "export function f(a: 1, b?: 2)")]).api();
    assert_eq!((report.changes.len(), report.unproven.len()), (0, 1));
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
