"""The hottest methods, for the terminal."""

from rich.table import Table
from rich.text import Text

from .profile import Profile

_SHOWN = 8


def hottest_table(profile: Profile) -> Table:
    table, count = Table(box=None, pad_edge=False), len(profile.samples)
    table.add_column("own", justify="right", no_wrap=True)
    table.add_column("total", justify="right", no_wrap=True)
    table.add_column("mostly", no_wrap=True)
    table.add_column("method", overflow="fold")
    for name, own, total in profile.hottest(_SHOWN):
        shares = f"{own.total() / count:.1%}", f"{total / count:.1%}"
        package = name.holder.rpartition(".")[0]
        label = Text.assemble(name.short if name.holder else name.name, (f" {package}", "dim"))
        table.add_row(*shares, own.most_common(1)[0][0], label)
    return table
