"""The ctypes declarations against the C headers, as a C compiler reads them."""

import ctypes
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from mpsparse import _abi
from mpsparse._library import SIGNATURES

INCLUDE = Path(__file__).parents[2] / "include"
HEADERS = {"cc": ["mpsparse.h", "mpsparse/distribution.h"], "mpicc": ["mpsparse/mpi.h"]}

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")


def compile_c(compiler, *options, lines=()):
    source = "\n".join([*(f"#include <{name}>" for name in HEADERS[compiler]), *lines])
    command = [compiler, f"-I{INCLUDE}", *options, "-xc", "/dev/stdin"]
    result = subprocess.run(command, input=source, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def assert_in_c(compiler, claims):
    assert claims
    compile_c(compiler, "-fsyntax-only", lines=[f'_Static_assert({c}, "{c}");' for c in claims])


def check_constants(module, compiler):
    assert_in_c(compiler, [f"{k} == {v}" for k, v in vars(module).items() if k.startswith("MPS_")])


def check_structs(module, compiler):
    claims = ["sizeof(mps_vector) == sizeof(mps_view)"]
    for name, struct in vars(module).items():
        if name.startswith("mps_"):
            claims.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
            for field, _ in struct._fields_:
                place = getattr(struct, field)
                claims.append(f"offsetof({name}, {field}) == {place.offset}")
                claims.append(f"sizeof((({name} *)0)->{field}) == {place.size}")
    assert_in_c(compiler, claims)


def check_calls(signatures, compiler):
    header, claims = compile_c(compiler, "-E", "-P"), []
    for name, kinds in signatures.items():
        result, parameters = re.search(rf"\)\)\)\s*([\w\s*]+?)\b{name}\(([^)]*)\)", header).groups()
        declared = [
            result,
            *(re.sub(r"\w+$", "", text) for text in parameters.split(",") if text != "void"),
        ]
        for text, kind in zip(declared, kinds, strict=True):
            text = " ".join(text.split())
            if kind is None:
                assert text == "void", name
                continue
            claims.append(f"sizeof({text}) == {ctypes.sizeof(kind)}")
            if hasattr(kind, "contents"):
                claims.append(f"sizeof(*({text})0) == {ctypes.sizeof(kind._type_)}")
    assert_in_c(compiler, claims)


def test_constants_have_the_headers_values():
    check_constants(_abi, "cc")


def test_structs_have_the_headers_layout():
    check_structs(_abi, "cc")


def test_calls_take_and_return_what_the_headers_declare():
    check_calls(SIGNATURES, "cc")
