# What mypy is to make of the names that the kernels use. Cython's compiler checks pointers, C arrays and structures.

import builtins
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

_T = TypeVar("_T")

bint: TypeAlias = builtins.int
char: TypeAlias = builtins.int
short: TypeAlias = builtins.int
int: TypeAlias = builtins.int
uint: TypeAlias = builtins.int
ulonglong: TypeAlias = builtins.int
Py_ssize_t: TypeAlias = builtins.int
float: TypeAlias = builtins.float
double: TypeAlias = builtins.float
void: TypeAlias = None

class _NoGil:
    def __call__(self, definition: _T) -> _T: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *error: object) -> None: ...

nogil: _NoGil

def cclass(definition: _T) -> _T: ...
def cfunc(definition: _T) -> _T: ...
def final(definition: _T) -> _T: ...
def inline(definition: _T) -> _T: ...
def exceptval(value: builtins.int = ..., check: bool = ...) -> Callable[[_T], _T]: ...
def __getattr__(name: str) -> Any: ...
