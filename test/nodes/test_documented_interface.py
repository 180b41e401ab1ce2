import re
from pathlib import Path

from anticipation_ros.core import topics
from anticipation_ros.nodes.parameters import NodeSettings
from anticipation_ros.nodes.runner import NODES

PAGE = Path(__file__).parents[2] / "docs" / "interfaces.md"


def parameter_table():
    rows = {}
    for node in NODES:
        for kind in (NodeSettings, *node.SETTINGS):
            for name, default, about in kind.described():
                rows.setdefault(name, (default, about, []))[2].append(node.NAME)
    lines = ["| Parameter | Nodes | Default | Range | Meaning |", "|---|---|---|---|---|"]
    for name, (default, about, nodes) in sorted(rows.items(), key=lambda row: -len(row[1][2])):
        cells = (
            f"**`{name}`**" if about.live else f"`{name}`",
            "all" if len(nodes) == len(NODES) else ", ".join(nodes),
            str(default).lower() if isinstance(default, bool) else str(default),
            "{} to {}".format(*about.bounds) if about.bounds else ", ".join(about.choices),
            about.description,
        )
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def test_the_page_lists_every_parameter_as_it_is_declared():
    assert parameter_table() in PAGE.read_text(), f"Put this in {PAGE}:\n{parameter_table()}"


def test_the_page_lists_every_topic():
    assert all(f"| `{t.name}` |" in PAGE.read_text() for t in (*topics.INPUTS, *topics.OUTPUTS))


def test_the_pages_python_runs(capsys):
    (program,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    exec(program, {})
    assert "take_bowl Timeline(" in capsys.readouterr().out
