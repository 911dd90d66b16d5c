use baton_inspect::StructureRule;

use crate::{Edit, Files};

fn violations(pattern: &str, files: Files, edits: Files) -> Vec<(usize, String)> {
    let rule = StructureRule {
        files: vec!["src/ui/**".to_owned()],
        must_not_import: vec![pattern.to_owned()],
    };
    let found = Edit::new(files, edits).change().violations(&[rule]).expect("memory can be read");
    found.into_iter().map(|it| (it.line, it.import)).collect()
}

#[test]
#[rustfmt::skip]
fn finds_imports_in_every_form() {
    let files = [("src/db/index.ts", "x"), ("src/db/__init__.py", "x"), ("src/lib.rs", "x"), ("tsconfig.json", r#"{"compilerOptions":{"paths":{"@/*":["./src/*"],}}} // why"#)];
    for (pattern, path, text, import) in [
        ("@sendbird/*", "src/ui/a.tsx", "// import '@sendbird/x'\nimport { a } from '@sendbird/chat/group'", "@sendbird/chat/group"),
        ("axios", "src/ui/a.js", "require('axios-mock')\nconst f = () => import('axios')", "axios"),
        ("src/db/**", "src/ui/a.ts", "\nexport * from '../db'", "../db"),
        ("src/db/**", "src/ui/a.ts", "\nimport db from '@/db'", "@/db"),
        ("django.db", "src/ui/a.py", "import django.dbx\nfrom django import db", "django.db"),
        ("src/db/**", "src/ui/a.py", "def f():\n from ..db import x", "db.x"),
        ("crate::db::*", "src/ui/a.rs", "\nuse super::super::{ui, db::Pool};", "crate::db::Pool"),
        ("sqlx", "src/ui/a.rs", "fn f() {\nsqlx::query(); }", "sqlx::query"),
        ("com.sendbird.*", "src/ui/A.kt", "package ui\nimport com.sendbird.android.Chat\n", "com.sendbird.android.Chat"),
    ] {
        assert_eq!(violations(pattern, &files, &[(path, text)]), [(2, import.to_owned())], "{text}");
    }
}

#[test]
fn only_new_violations_in_the_rules_files_count() {
    let files = [("src/ui/a.ts", "import 'db/a'")];
    assert_eq!(
        violations("db", &files, &[("src/ui/a.ts", "\nimport 'db/a'\nimport 'db/b'")]),
        [(3, "db/b".to_owned())]
    );
    assert_eq!(
        violations(
            "db",
            &files,
            &[("src/ui/a.ts", ""), ("src/ui/b.ts", "import 'db/a'"), ("src/c.ts", "import 'db'")]
        ),
        []
    );
}
