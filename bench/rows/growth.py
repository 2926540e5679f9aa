"""Every command on programs that are large in one way each, at two sizes ten times apart."""
import dataclasses
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from ..measure import ROOT, Command, Usage, settings, usage
from ..programs import WORKLOADS, build, cc1plus
from .row import Row, figure

# Ten times the job, and twice that for caches that the larger one overflows. A square is 100.
GROWTH_LIMIT = 20
# A smaller run than these says little about growth.
LEAST_CPU_S = 0.03
LEAST_MB = 10

SESSIONS = [
    "top PROGRAM", "hist --trace * PROGRAM", "list FILE",
    "record -o other --args * PROGRAM", "record -o other --flight 16M PROGRAM",
    "record -o other --min-time 1us PROGRAM",
    "record -o calls PROGRAM", "record -o heap --heap PROGRAM",
]
VIEWS = [
    "info calls", "check calls", "check heap", "diff calls calls", "diff heap heap",
    *(f"{view} --format {format}" for format in ["table", "json", "csv"]
      for view in ["report calls", "report calls --tree", "replay calls", "heap heap"]),
    "report calls --callers *", "replay calls --min-time 1us", "replay calls --returns",
    "replay heap", "heap heap --by stack", "heap heap --kind mmap",
    *(f"export calls --to {format}" for format in ["perfetto", "chrome", "csv", "html"]),
    "export calls --to ctf -o ctf",
    "export calls --to folded --depth 500", "export calls --to pprof --depth 500",
    *(f"export heap --to {format}" for format in ["perfetto", "pprof", "html", "heaptrack"]),
]


def shape(name: str) -> Callable[[int], Command]:
    return lambda size: [build(WORKLOADS / "shapes.c", "gcc", "-g"), name, size]


def functions(count: int) -> Command:
    return [build(WORKLOADS / "functions.S", "gcc", "-g", f"-DCOUNT={count}")]


def with_plugins(name: str) -> Callable[[int], Command]:
    def program(count: int) -> Command:
        plugin = build(WORKLOADS / "functions.S", "gcc", "-g", "-shared", "-DCOUNT=20")
        for number in range(count):
            shutil.copy(plugin, f"plugin-{number}.so")
        return shape(name)(count)

    return program


def compiler(count: int) -> Command:
    return [cc1plus(), "-quiet", "-O1", "-nostdinc", f"-DCOUNT={count}", WORKLOADS / "templates.cc",
            "-o", "/dev/null"]


def database(rows: int) -> Command:
    return ["sqlite3", "-cmd", f".parameter set @rows {rows}", ":memory:",
            f".read '{WORKLOADS / 'query.sql'}'"]


@dataclasses.dataclass
class Shape:
    what: str
    size: int
    program: Callable[[int], Command]
    options: Command = ()


SHAPES = [
    Shape("calls of malloc", 1_000_000, shape("calls")),
    Shape("functions", 100_000, functions),
    Shape("levels", 100_000, shape("depth")),
    Shape("stacks", 200_000, shape("paths")),
    Shape("live threads", 500, shape("threads")),
    Shape("short threads", 20_000, shape("churn")),
    Shape("processes", 3_000, shape("processes")),
    Shape("libraries", 1_000, with_plugins("modules")),
    Shape("reloads", 3_000, with_plugins("reloads")),
    Shape("coroutines", 20_000, shape("coroutines")),
    Shape("live blocks", 2_000_000, shape("blocks")),
    Shape("mappings", 200_000, shape("mappings")),
    Shape("templates in cc1plus", 20, compiler),
    Shape("rows in SQLite", 5_000, database, ["--lib", "libsqlite3*"]),
]


def measure(line: str, program: Command, options: Command) -> Usage:
    shutil.rmtree("ctf", ignore_errors=True)
    meanings = {"PROGRAM": [*options, "--", *program], "FILE": [*options, program[0]]}
    words = [part for word in line.split() for part in meanings.get(word, [word])]
    return usage([settings.probewire, *words])


@dataclasses.dataclass
class Growth:
    what: str
    small: Usage
    large: Usage

    @property
    def slower(self) -> float:
        return self.large.cpu_s / max(self.small.cpu_s, LEAST_CPU_S)

    def row(self) -> Row:
        """Output may grow faster than the input, as a deep tree's does. Then so may the time."""
        larger = self.large.peak_mb / max(self.small.peak_mb, LEAST_MB)
        limit = GROWTH_LIMIT * max(1, self.large.written_mb / max(self.small.written_mb, 1) / 10)
        return Row(self.what, figure(self.large.cpu_s * 1e3, "ms"), f"<= {limit:.0f}x",
                   self.slower <= limit and larger <= GROWTH_LIMIT,
                   f"{self.slower:.1f}x; {figure(self.large.peak_mb, 'MB')}, {larger:.1f}x")


def grow(shape: Shape) -> list[Growth]:
    lines = SESSIONS + VIEWS
    small, large = ([measure(line, program, shape.options) for line in lines]
                    for program in map(shape.program, [shape.size // 10, shape.size]))
    return [Growth(f"  {line.removesuffix(' PROGRAM')}", *usages)
            for line, *usages in zip(lines, small, large)]


def worst(title: str, all: list[Growth]) -> Iterator[Row]:
    """The slowest, the largest, the steepest, and any that miss."""
    extremes = [max(all, key=lambda one: one.large.cpu_s),
                max(all, key=lambda one: one.large.peak_mb), max(all, key=lambda one: one.slower)]
    yield Row(title, "")
    yield from (one.row() for one in all if one in extremes or not one.row().met)


def commands() -> Iterator[Row]:
    for shape in SHAPES:
        yield from worst(f"{shape.size:,} {shape.what}", grow(shape))


def tiny() -> Iterator[Row]:
    program = shape("calls")(1)
    all = {line: measure(line, program, ()).cpu_s for line in SESSIONS + VIEWS}
    for kind, lines in [("session", SESSIONS), ("view", VIEWS)]:
        slowest = max(lines, key=lambda line: all[line])
        yield Row(f"a tiny program: the slowest {kind}", figure(all[slowest] * 1e3, "ms"),
                  beside=slowest)


def library() -> Iterator[Row]:
    def program(count: int) -> Path:
        numbers = "".join(f"NUMBER({number})" for number in range(count))
        return build(WORKLOADS / "library.c", "gcc", "-O0", f"-DNUMBERS={numbers}",
                     f"-I{ROOT}/include", settings.probewire.parent / "src/library/libprobewire.a")

    count = 5_000
    programs = [program(count // 10), program(count)]
    yield Row(f"{count:,} of each of the library's objects", "")
    for kind in ["sites", "tracepoints", "keys", "functions", "histograms", "listing"]:
        yield Growth(f"  {kind}", *(usage([path, kind]) for path in programs)).row()
    for line, kind in [("record -o calls PROGRAM", "sites"), ("hist PROGRAM", "histograms")]:
        yield Growth(f"  {kind}, under {line.split()[0]}",
                     *(measure(line, [path, kind], ()) for path in programs)).row()
