//! Which classes of the standard library extend which.

/// Each class, and those that extend it directly.
const SUBCLASSES: [(&str, &str); 24] = [
    ("BaseException", "Exception"),
    ("Exception", "Warning StopIteration StopAsyncIteration"),
    ("ArithmeticError", "OverflowError ZeroDivisionError"),
    ("ImportError", "ModuleNotFoundError"),
    ("LookupError", "IndexError KeyError"),
    ("RuntimeError", "NotImplementedError RecursionError"),
    ("ValueError", "UnicodeError JSONDecodeError"),
    ("IOError", "OSError"),
    ("EnvironmentError", "OSError"),
    ("OSError", "ConnectionError FileExistsError FileNotFoundError PermissionError TimeoutError"),
    ("type", "ABCMeta EnumMeta EnumType"),
    ("Enum", "Flag IntEnum StrEnum"),
    ("Flag", "IntFlag"),
    ("int", "IntEnum IntFlag"),
    ("str", "StrEnum"),
    ("dict", "Counter DefaultDict OrderedDict defaultdict"),
    ("Iterable", "Collection Iterator"),
    ("Iterator", "Generator"),
    ("Sized", "Collection"),
    ("Collection", "Mapping Sequence"),
    ("Mapping", "MutableMapping"),
    ("MutableMapping", "UserDict dict"),
    ("Sequence", "MutableSequence tuple"),
    ("MutableSequence", "UserList list"),
];

pub(super) fn is_subtype(name: &str, base: &str) -> bool {
    let is_by_convention = match base {
        "Exception" => name.ends_with("Error") || name.ends_with(base),
        "Warning" => name.ends_with(base),
        _ => false,
    };
    let subclasses = SUBCLASSES.iter().filter(|(class, _)| class.eq_ignore_ascii_case(base));
    // `typing` writes the built-in classes with a capital.
    name.eq_ignore_ascii_case(base)
        || is_by_convention
        || subclasses.flat_map(|(_, list)| list.split(' ')).any(|class| is_subtype(name, class))
}
