"""One line of the benchmark's table."""
import dataclasses


@dataclasses.dataclass
class Row:
    measure: str
    result: str
    target: str = ""
    met: bool | None = None
    beside: str = ""


def figure(value: float, unit: str) -> str:
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def at_most(measure: str, value: float, limit: float, unit: str, beside: str = "") -> Row:
    return Row(measure, figure(value, unit), f"<= {limit:g} {unit}", value <= limit, beside)


def against(measure: str, value: float, unit: str, peers: dict[str, float], factor: float,
            higher_is_better: bool = False) -> Row:
    """The target is to be `factor` times better than the first peer."""
    ratios = [value / theirs if higher_is_better else theirs / value for theirs in peers.values()]
    beside = ", ".join(f"{name} {figure(theirs, unit)} ({ratio:.1f}x)"
                       for (name, theirs), ratio in zip(peers.items(), ratios))
    return Row(measure, figure(value, unit), f"{factor:g}x {next(iter(peers))}",
               ratios[0] >= factor, beside)
