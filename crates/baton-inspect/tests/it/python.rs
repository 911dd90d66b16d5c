use crate::{Edit, check_rows};

const LIBRARY: (&str, &str) = ("pyproject.toml", "[project]\nname = 'shop'");

#[test]
#[rustfmt::skip]
fn signatures() {
    check_rows(LIBRARY, "shop/__init__.py", &[
        ("def f(a): pass\ndef _g(): pass", "x = 1", "shop.f"),
        ("def f(a): pass", "def f(a, b=1, *c, d=2, **e): return 1", ""),
        ("def f(a): pass", "def f(b): pass", "shop.f"),
        ("def f(a, /): pass", "def f(b): pass", ""),
        ("def f(a, b=1): pass", "def f(a, *, b=1): pass", "shop.f"),
        ("def f(a=1): pass", "def f(a=2): pass", "shop.f"),
        ("def f(a='x'): pass", "def f(\n    a: str = \"x\",\n) -> int: pass", ""),
        ("def f(a: int): pass", "def f(a: str): pass", "shop.f"),
        ("def f(a: Optional[List[int]]): pass", "def f(a: list[int] | None): pass", ""),
        ("def f() -> User: pass", "def f() -> User | None: pass", "shop.f"),
        ("def f(): pass", "async def f(): pass", "shop.f"),
        ("__all__ = ['f']\ndef f(): pass\ndef g(): pass", "__all__ = ['f']\ndef f(): pass", ""),
        ("import os\nfrom json import loads", "x = 1", ""),
        ("def f(a): pass", "def g(a): pass\nf = g", ""),
        ("class A:\n def m(self): pass\n def __repr__(self): pass", "class A: pass", "shop.A.m"),
        ("class A:\n def __init__(self): self.x = 1", "class A:\n @property\n def x(self): pass", ""),
        ("@dataclass\nclass A:\n x: int", "@dataclass\nclass A:\n x: int\n y: int", "shop.A.__init__"),
        ("@dataclass\nclass A:\n x: int", "@dataclass\nclass A:\n x: int\n y: int = 0", ""),
        ("async def f(): yield 1", "def f(): return Stream()", ""),
        ("def f() -> dict: pass", "class R(TypedDict): pass\ndef f() -> R: pass", ""),
        ("class A:\n __slots__ = ()\n __len__ = size", "class A: pass", "shop.A.__len__"),
        ("def f(a: float): pass", "unit = t.Union[float, timedelta]\ndef f(a: unit): pass", ""),
        ("class A(namedtuple('A', 'x')): pass", "class A(NamedTuple):\n x: int", ""),
        ("if t.TYPE_CHECKING:\n class P: pass\n Q = 1\nR = 1", "x = 1", "shop.R"),
        ("class A(ValueError): pass", "class A: pass", "shop.A"),
        ("def f() -> None: pass", "def f() -> int: pass", ""),
        ("class A:\n x: str | None", "class A:\n x: str", ""),
        ("class A: pass\ndef f(a: A): pass", "class B: pass\nclass A(B): pass\ndef f(a: B): pass", ""),
    ]);
}

#[test]
fn follows_imports_into_private_modules() {
    let files = [
        LIBRARY,
        ("src/shop/__init__.py", ""),
        ("src/shop/cart.py", "from ._sum import total\n__all__ = ['total']"),
        ("src/shop/_sum.py", "def total(a): pass\ndef other(): pass"),
    ];
    assert_eq!(
        Edit::new(&files, &[("src/shop/_sum.py", "def total(a, b): pass")]).broken(),
        ["shop.cart.total"]
    );
}

#[test]
fn a_name_may_move_behind_its_package() {
    let files = [
        LIBRARY,
        ("shop/__init__.py", "from .cart import total"),
        ("shop/cart.py", "def total(a): pass\ndef add(): pass"),
    ];
    let edits = [
        ("shop/__init__.py", "from shop.sums import total"),
        ("shop/sums.py", "def total(a): pass"),
        ("shop/cart.py", ""),
    ];
    assert_eq!(Edit::new(&files, &edits).broken(), ["shop.cart.add"]);
}

#[test]
fn applications_promise_nothing() {
    let program = "[build-system]\n[project]\nname = 'shop'\nscripts.shop = 'shop.views:f'";
    for manifest in [
        ("requirements.txt", "flask"),
        ("pyproject.toml", "[project]\nname = 'site'"),
        ("pyproject.toml", program),
    ] {
        let files = [manifest, ("shop/__init__.py", ""), ("shop/views.py", "def f(): pass")];
        assert!(
            Edit::new(&files, &[("shop/views.py", "x = 1")]).broken().is_empty(),
            "{manifest:?}"
        );
    }
}
