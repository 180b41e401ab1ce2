"""Which of a bag's topics stands for which of ours."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError, suggestion
from anticipation_ros.core.topics import Topic

Remap = Sequence[tuple[str, str]]  # (The bag's topic, ours), as for `ros2 bag play --remap`.

# One camera is read, whether raw or compressed.
CAMERA = (topics.IMAGE, topics.COMPRESSED_IMAGE)
ROLES = (CAMERA, *((topic,) for topic in topics.ALL if topic not in CAMERA))
# Images that are never taken for the camera unasked.
_NO_CAMERA = ("depth", "debug", "mask")


def candidates(types: Mapping[str, str], remap: Remap) -> list[dict[str, Topic]]:
    """Return, for each role, the bag's topics that fit it best. More than one is a tie.

    `types` gives the type of each topic that has messages. A remapping comes first, then our own
    name, then our name under a namespace, then any topic of the right type.
    """
    types = _within_namespace(types, remap)
    remapped = _remapped(types, [pair for pair in remap if pair[1] != "/"])
    found = []
    for role in ROLES:
        fitting = {name: topic for name in types for topic in role if types[name] == topic.type}
        ranks = {name: _rank(name, topic, remapped) for name, topic in fitting.items()}
        if (best := max(ranks.values(), default=0)) > 0:
            names = [name for name in fitting if ranks[name] == best]
            # image_transport publishes the same camera both ways.
            twins = {f"{name}/compressed" for name in names}
            found.append({name: fitting[name] for name in names if name not in twins})
    return found


def tie(names: Sequence[str], ours: Topic) -> str:
    return (
        f"{' and '.join(names)} could each be {ours.name}: "
        f"choose one, as in --remap {names[0]}:={ours.name}"
    )


def _rank(name: str, topic: Topic, remapped: set[str]) -> int:
    if name in remapped:
        return 4
    if name.strip("/") == topic.name:
        return 3
    if topic in CAMERA and any(word in name.lower() for word in _NO_CAMERA):
        return 0
    return 2 if name.endswith(f"/{topic.name}") else 1


def _within_namespace(types: Mapping[str, str], remap: Remap) -> Mapping[str, str]:
    """`/alice:=/` keeps one person's topics, and those that no other namespace can claim."""
    for namespace in (f"/{source.strip('/')}/" for source, target in remap if target == "/"):
        inside = {name: kind for name, kind in types.items() if name.startswith(namespace)}
        if not inside:
            raise InputError(f"there is no topic under {namespace}")
        types = {
            name: kind
            for name, kind in types.items()
            if name in inside or (kind not in inside.values() and not _is_namespaced_ours(name))
        }
    return types


def _is_namespaced_ours(name: str) -> bool:
    return any(name.strip("/").endswith(f"/{topic.name}") for topic in topics.ALL)


def _remapped(types: Mapping[str, str], remap: Remap) -> set[str]:
    by_name = {name.strip("/"): name for name in types}
    roles = {topic.name: role for role in ROLES for topic in role}
    remapped = set()
    for source, target in remap:
        if target.strip("/") not in roles:
            swapped = f" (did you mean {target}:={source}?)" if source.strip("/") in roles else ""
            hint = swapped or suggestion(target, roles)
            raise InputError(f"--remap names {target}, which is none of our topics{hint}")
        if (name := by_name.get(source.strip("/"))) is None:
            # Bags of one data set may name a topic differently, so one of its sources is enough.
            if any(t == target and s.strip("/") in by_name for s, t in remap):
                continue
            raise InputError(f"there is no message on {source}{suggestion(source, types)}")
        needed = [topic.type for topic in roles[target.strip("/")]]
        if types[name] not in needed:
            raise InputError(f"{name} carries {types[name]}, but {target} needs {needed[0]}")
        remapped.add(name)
    return remapped
