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


def compile_c(*options, lines=()):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    source = "\n".join(["#include <mpsparse.h>", *lines])
    command = ["cc", f"-I{INCLUDE}", *options, "-xc", "-"]
    result = subprocess.run(command, input=source, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def assert_in_c(claims):
    assert claims
    compile_c("-fsyntax-only", lines=[f'_Static_assert({c}, "{c}");' for c in claims])


def test_constants_have_the_headers_values():
    assert_in_c([f"{k} == {v}" for k, v in vars(_abi).items() if k.startswith("MPS_")])


def test_structs_have_the_headers_layout():
    claims = ["sizeof(mps_vector) == sizeof(mps_view)"]
    for name, struct in vars(_abi).items():
        if name.startswith("mps_"):
            claims.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
            for field, _ in struct._fields_:
                place = getattr(struct, field)
                claims.append(f"offsetof({name}, {field}) == {place.offset}")
                claims.append(f"sizeof((({name} *)0)->{field}) == {place.size}")
    assert_in_c(claims)


def test_calls_take_and_return_what_the_headers_declare():
    header, claims = compile_c("-E", "-P"), []
    for name, kinds in SIGNATURES.items():
        result, parameters = re.search(rf"\)\)\)\s*([\w\s*]+?)\b{name}\(([^)]*)\)", header).groups()
        declared = [result, *(re.sub(r"\w+$", "", text) for text in parameters.split(","))]
        for text, kind in zip(declared, kinds, strict=True):
            text = " ".join(text.split())
            if kind is None:
                assert text == "void", name
                continue
            claims.append(f"sizeof({text}) == {ctypes.sizeof(kind)}")
            if hasattr(kind, "contents"):
                claims.append(f"sizeof(*({text})0) == {ctypes.sizeof(kind._type_)}")
    assert_in_c(claims)
