"""The speed targets: each one's case, the bar that it must reach and the goal to tune toward."""

from collections.abc import Callable
from typing import NamedTuple

from figures import Figures, best_peer


class Unit(NamedTuple):
    """How a case's figures become the number that is held against its bar."""

    text: str
    of: Callable[[Figures], float]
    more_is_better: bool = True
    peers: str = ""

    def show(self, value: float) -> str:
        return self.text.format(value)


def gain(peers: str) -> Unit:
    def of(measured: Figures) -> float:
        peer = best_peer(measured, peers)
        if not peer:
            raise KeyError(peers)
        return peer[1] / measured["time"]

    return Unit("{:.3g}x", of, peers=peers)


US = Unit("{:.0f} us", lambda measured: 1e6 * measured["time"], False)
MS = Unit("{:.3g} ms", lambda measured: 1e3 * measured["time"], False)
SHARE = Unit("{:.0f}%", lambda measured: 100 * measured["floor"] / measured["time"])
MEMORY = Unit("{:.2f}", lambda measured: measured["memory"], False)
READING = Unit("{:.0f} MB/s", lambda measured: measured["MB/s"])


class Target(NamedTuple):
    label: str
    case: str
    unit: Unit
    bar: float
    goal: float | None = None
    # A peer that this suite does not run, and its seconds on an H100 in a run of its own.
    quoted: tuple[str, float] | None = None
    is_charted: bool = False

    def value(self, measured: Figures) -> float | None:
        try:
            return self.unit.of(measured)
        except KeyError:
            return None

    def peer(self, measured: Figures) -> tuple[str, float] | None:
        if self.quoted:
            return f"{self.quoted[0]}†", self.quoted[1]
        return best_peer(measured, self.unit.peers)

    def peers(self, measured: Figures) -> list[tuple[str, float]]:
        """The fastest of each library, which the first word of a peer's name gives."""
        if self.quoted:
            return [self.peer(measured)]
        libraries = dict.fromkeys(key.split()[1] for key in measured if key.startswith("peer "))
        return [best_peer(measured, library) for library in libraries]

    def verdict(self, value: float) -> str:
        sign = 1 if self.unit.more_is_better else -1
        if self.goal and sign * value >= sign * self.goal:
            return "goal met"
        return "bar met" if sign * value >= sign * self.bar else "**short**"


def product(workload: str, members: int, settings: str = "", size: int = 0) -> str:
    return f"product {workload} size={size} members={members} {settings}".strip()


def stencil(members: int, settings: str = "") -> str:
    return product("diffusion3d", members, settings)


def lu(workload: str, members: int, factors: str = "kept") -> str:
    return f"lu {workload} size=0 members={members} odd=0 {factors}"


def krylov(case: str) -> str:
    return f"solve {case},refresh"


def amg(workload: str, call: str) -> str:
    return f"amg {workload} rows=262144 members=32 symmetric {call}"


def charted(*fields: object, **more: object) -> Target:
    return Target(*fields, **more, is_charted=True)


SYMMETRIC, FLOATS, AFFINE = "form=symmetric", "form=symmetric storage=float", "form=affine"
CUSPARSE = gain("cuSPARSE")

ON_BOTH = [
    *(
        Target(f"User {kind}, 10^7 items", f"exec {kind} items=10000000", gain(""), 0.91)
        for kind in ("for", "reduce", "scan")
    ),
    *(
        Target(f"BLAS {call}, S=32", f"blas {call} float64 members=32", SHARE, 80)
        for call in ("axpby", "dot", "norm2")
    ),
    Target("`set_values`, members inner", stencil(32, "call=set_values"), SHARE, 60),
    Target("`set_values`, members outer", stencil(32, "call=set_values values=outer"), SHARE, 60),
    Target("Assembly by plan, S=32", "operations plan float64 members=32", SHARE, 50),
    Target("Tiny product, n=125, S=16", product("diffusion3d", 16, size=5), US, 10),
    Target("Memory over values and indices", stencil(32), MEMORY, 1.15),
]

ON_GPU = [
    Target("Product, diffusion3d, S=1", stencil(1), US, 42, 32),
    Target("Product, diffusion3d, S=4", stencil(4), US, 110, 92),
    Target("Product, diffusion3d, S=8", stencil(8), US, 190, 170),
    charted("Product, diffusion3d, S=32", stencil(32), US, 660, 625),
    Target("Product, diffusion3d, S=128", stencil(128), US, 2620, 2480),
    charted("Product, symmetric, S=32", stencil(32, SYMMETRIC), US, 420, 370),
    Target("Product, symmetric, S=128", stencil(128, SYMMETRIC), US, 1680, 1450),
    charted("Product, symmetric in floats, S=32", stencil(32, FLOATS), US, 326, 240),
    charted("Product, affine, S=32", stencil(32, AFFINE), US, 326, 200),
    Target("Product, collision, S=1024", product("collision", 1024), US, 32, 29),
    Target("Product, collision, S=8192", product("collision", 8192), SHARE, 87),
    Target("Product, kinetics, S=131072", product("kinetics", 131072), SHARE, 87),
    Target("Product, power law, S=4", product("powerlaw", 4), CUSPARSE, 1.16, 2),
    charted("Product, power law, S=32", product("powerlaw", 32), CUSPARSE, 1.28, 2),
    charted("BiCGSTAB, collision, S=8192", krylov("collision,0,8192,bicgstab"), MS, 4.3, 2.1,
            ("Ginkgo", 12.8e-3)),
    charted("BiCGSTAB, kinetics, S=131072", krylov("kinetics,0,131072,bicgstab"), MS, 5.6, 2.4,
            ("Ginkgo", 14.2e-3)),
    charted("CG, diffusion3d, S=32", krylov("diffusion3d,0,32,cg,symmetric"), MS, 210, 120,
            ("Ginkgo", 0.683)),
    charted("AMG, new values, diffusion3d", amg("diffusion3d", "renew"), MS, 120, 50,
            ("Ginkgo", 2.027)),
    Target("AMG, new values, diffusion2d", amg("diffusion2d", "renew"), MS, 145, 50,
           ("Ginkgo", 2.351)),
    Target("AMG, first solve, diffusion3d", amg("diffusion3d", "first"), MS, 680, 340,
           ("Ginkgo", 0.683)),
    charted("LU, grid, S=16384", lu("grid", 16384), MS, 6.5, 2.5, ("cuDSS", 0.476)),
    Target("LU, circuit, S=8192", lu("circuit", 8192), MS, 6.5, 2.5, ("cuDSS", 0.409)),
    charted("LU, kinetics, S=131072", lu("kinetics", 131072), MS, 26, 8, ("torch", 0.065)),
    Target("LU, collision, S=8192", lu("collision", 8192), MS, 130, 50, ("cuDSS", 0.260)),
    *ON_BOTH,
    Target("Python adds to a product", "interop.py cupy product, added to C", US, 10),
]  # fmt: skip

ON_HOST = [
    charted("Product, diffusion3d, S=32", stencil(32), gain("Stokhos"), 2),
    Target("The same, against its floor", stencil(32), SHARE, 80, 95),
    charted("Product, symmetric, S=32", stencil(32, SYMMETRIC), gain("Stokhos"), 2),
    charted("Product, affine, S=32", "product.py diffusion3d 64 S=32 affine float64",
            gain("SciPy"), 2.5, 5),
    charted("BiCGSTAB, collision, S=1024", "solve.py collision,32,1024,bicgstab", gain(""), 8, 16),
    charted('"auto", kinetics, S=16384', "lu.py auto n=54 members=16384", gain(""), 4, 10),
    # KLU's loop keeps no member's factors either.
    charted("LU, grid, S=1000", lu("grid", 1000, "one-off"), gain("KLU"), 3, 8),
    Target("LU, circuit, S=1000", lu("circuit", 1000, "one-off"), gain("KLU"), 3, 8),
    charted("LU, kinetics, S=16384", lu("kinetics", 16384, "one-off"), gain("KLU"), 3, 8),
    Target("LU, collision, S=256", lu("collision", 256, "one-off"), gain("KLU"), 3, 8),
    charted("AMG, diffusion3d, S=32", "amg.py diffusion3d side=64 members=32", gain(""), 4, 8),
    Target("AMG, diffusion2d, S=32", "amg.py diffusion2d side=512 members=32", gain(""), 4, 8),
    *ON_BOTH,
    Target("Python adds to a product", "interop.py numpy product, added to C", US, 10),
    Target("Matrix Market, one file", "read files=1", READING, 50),
]  # fmt: skip

TARGETS = {"cuda": ON_GPU, "host": ON_HOST}

# A benchmark and its arguments after the back end. The host's have one thread, as their peers do.
COMMANDS = {
    "cuda": [
        "product",
        "solve --targets",
        "amg",
        "lu 0 grid 0 16384 0 circuit 0 8192 0 kinetics 0 131072 0 collision 0 8192 0",
        "exec",
        "blas 0 32",
        "operations 0 32",
        "interop.py",
    ],
    "host": [
        "product_stokhos --threads 1 --seconds 1 diffusion3d form=general,symmetric",
        "product --threads 1 --seconds 1 diffusion3d call=set_values values=inner,outer "
        "diffusion3d size=5 members=16",
        "product.py --targets",
        "solve.py collision,32,1024,bicgstab",
        "lu.py",
        "lu 1 grid 0 1000 0 circuit 0 1000 0 kinetics 0 16384 0 collision 0 256 0",
        "amg.py --large",
        "exec 1",
        "blas 1 32",
        "operations 1 32",
        "interop.py numpy",
        "io",
    ],
}
