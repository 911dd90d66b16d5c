use baton_inspect::{names_in, uses};

use crate::Edit;

#[test]
fn touched_names_are_the_edited_definitions() {
    let before = "function a() { 1 }\nfunction b() { 'x' }\nclass C { private m(x) {} n() {} }";
    let after = "function a() { 2 }\nfunction b() {\n  \"x\"; // same\n}\nclass C { private m(x, y) {} n() {} }\nfunction d() {}";
    let names =
        Edit::new(&[("a.ts", before)], &[("a.ts", after)]).change().touched_names().unwrap();
    let names: Vec<_> =
        names.iter().map(|it| (it.name.as_str(), it.symbol.as_str(), it.signature)).collect();
    assert_eq!(names, [("C.m", "m", true), ("a", "a", false)]);
}

#[test]
fn uses_include_aliases_references_strings_and_settings() {
    let files = [
        ("a.js", "export default function total(a) {}"),
        ("b.js", "import sum from './a'\n// total\nsubtotal(1)\nitems.map(sum)"),
        ("c.js", "export { total as price } from './x'"),
        ("d.js", "price(1)"),
        ("e.yaml", "handler: a.total"),
        ("f.py", "total(\n  1,\n)\ngetattr(m, 'total')"),
    ];
    let edit = Edit::new(&files, &[("f.py", "total(\n  2,\n)\ngetattr(m, 'total')")]);
    let found = edit.change().uses(&["total".to_owned()], 20).unwrap().remove(0);
    let mut places: Vec<_> =
        found.places.iter().map(|it| (it.path.as_str(), it.line, it.touched)).collect();
    assert_eq!(places.pop(), Some(("f.py", 1, true)));
    places.sort_unstable();
    let expected = [("b.js", 1), ("b.js", 4), ("c.js", 1), ("d.js", 1), ("e.yaml", 1), ("f.py", 4)];
    assert_eq!(places, expected.map(|(path, line)| (path, line, false)));
}

#[test]
fn a_limit_keeps_the_count_and_every_file() {
    let edit = Edit::new(&[("a.js", &"f()\n".repeat(50)), ("z.js", "f()")], &[]);
    let found = uses(&edit.before, &["f".to_owned()], 2).unwrap().remove(0);
    assert_eq!((found.total, found.places.len(), found.places[1].path.as_str()), (51, 2, "z.js"));
}

#[test]
fn names_in_a_request() {
    assert_eq!(
        names_in("Make `total` and parse() faster in getUser, please"),
        ["total", "parse", "getUser"]
    );
    assert_eq!(
        names_in("src/cart.ts의 sendMessage를 고치고 Cart에 넣어 주세요"),
        ["sendMessage", "Cart"]
    );
}
