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
        ("class A:\n def __init__(self): self.x = 1", "class A:\n @property\n def x(self): pass", "?shop.A.x"),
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
#[rustfmt::skip]
fn properties_bases_and_lazy_names() {
    let lazy = "_OLD = {'a': 1, 'b': 2}\ndef __getattr__(name):\n if name == 'c': return 1\n return _OLD.get(name)";
    check_rows(LIBRARY, "shop/__init__.py", &[
        ("class A:\n def n(self): pass", "class A:\n @property\n def n(self): pass", "shop.A.n"),
        ("class A:\n def n(self) -> B: pass", "class A:\n @cached_property\n def n(self) -> B: pass", "shop.A.n"),
        ("class A:\n @property\n def n(self): pass", "class A:\n def n(self): pass", "shop.A.n"),
        ("class A:\n @property\n def n(s): pass\n @n.setter\n def n(s, v): pass", "class A:\n @property\n def n(s): pass", "shop.A.n"),
        ("class A:\n def default(s): pass", "class A: pass", "shop.A.default"),
        ("def f(a=u'', \\\n b=1): pass", "def f(a=\"\", b=1): pass", ""),
        ("class A:\n def __getattr__(s, n): pass", "class A: pass", "shop.A.__getattr__"),
        ("def f(): pass", "f = 1", "shop.f"),
        ("class A(ValueError): pass", "class A(KeyError): pass", "shop.A"),
        ("class A(x.Client): pass", "class A(y.Session): pass", "shop.A"),
        ("class A(Exception): pass", "class A(KeyError): pass", ""),
        ("class A(str, Enum): pass", "class A(StrEnum): pass", ""),
        ("class A(Exception): pass", "class A(Exception):\n def __init__(self, code): pass", "shop.A.__init__"),
        (lazy, "x = 1", "shop.a shop.b shop.c"),
        (lazy, &lazy.replace("'b': 2", ""), "shop.b"),
        (lazy, &lazy.replace("return 1", "return 2"), ""),
        ("def __getattr__(n):\n match n:\n  case 'a' | '__version__': return 1", "x = 1", "shop.__version__ shop.a"),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_cannot_be_shown_compatible_is_listed() {
    check_rows(LIBRARY, "shop/__init__.py", &[
        ("def f(a: int):\n b = a\n return b", "def f(a: str):\n b = a\n return b", "?shop.f"),
        ("def f(a: int):\n b = a\n return b", "def f(a: str):\n b = len(a)\n return b", "shop.f"),
        ("def f(**kw): pass", "def f(a, b=1): pass", "?shop.f"),
        ("def f(**kw): pass", "def f(): pass", "shop.f"),
        ("class A:\n def m(self) -> int: return self.n", "class A:\n def m(self) -> int | None: return self.n", "?shop.A.m"),
        ("class A(x.Future): pass", "Typed = x.Future[int]\nclass A(Typed): pass", "?shop.A"),
        ("def f(a=30): pass", "def f(a=None): pass", "?shop.f"),
        ("def f(a: Iterable[str]): pass", "def f(a: Sequence[str]): pass", "?shop.f"),
        ("def f(a: 'Optional[Iterable[str]]'): pass", "def f(a: abc.Iterable[str] | None): pass", ""),
        ("def f(a): pass", "f = partial(g, 1)", "?shop.f"),
        ("def f(a, b): pass", "def f(*args, **kwargs): pass", "?shop.f"),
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
    let report = Edit::new(&files, &edits).api();
    let names = [report.changes, report.unproven].map(|all| all.into_iter().map(|it| it.name));
    assert_eq!(names.map(Vec::from_iter), [["shop.cart.add"], ["shop.cart.total"]]);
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
