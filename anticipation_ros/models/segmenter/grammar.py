"""The orders of activities that the RNN-HMM may decode."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints

Transcript = tuple[int, ...]  # A recording's activities, in order.
_UNSEEN_PAIR = 0.01  # The count of a pair that never occurred.


class Grammar(NamedTuple):
    """A graph whose nodes each emit one activity. Scores are log probabilities."""

    activity: Ints  # (nodes,)
    parents: Ints  # (nodes, most parents)
    from_parent: Floats  # (nodes, most parents)
    from_start: Floats  # (nodes,)
    to_end: Floats  # (nodes,)

    @classmethod
    def of_transcripts(cls, transcripts: Sequence[Transcript]) -> Grammar:
        """Allow the training transcripts and nothing else, as a tree of their prefixes."""
        nodes: dict[tuple[int, int], int] = {}  # (parent or -1, activity) -> node
        visits, ends = Counter({-1: len(transcripts)}), Counter[int]()
        for transcript in transcripts:
            node = -1
            for activity in transcript:
                node = nodes.setdefault((node, activity), len(nodes))
                visits[node] += 1
            ends[node] += 1
        parents, activities = np.array(list(nodes)).T
        scores = np.log([visits[node] / visits[parent] for (parent, _), node in nodes.items()])
        with np.errstate(divide="ignore"):
            to_end = np.log([ends[node] / visits[node] for node in nodes.values()])
        first = parents < 0
        from_parent, from_start = np.where(first, -np.inf, scores), np.where(first, scores, -np.inf)
        return cls(activities, parents.clip(0)[:, None], from_parent[:, None], from_start, to_end)

    @classmethod
    def of_bigrams(cls, transcripts: Sequence[Transcript], count: int) -> Grammar:
        pairs = _UNSEEN_PAIR * (1 - np.eye(count + 1))  # The last row and column: start and end.
        for transcript in transcripts:
            for pair in pairwise((count, *transcript, count)):
                pairs[pair] += 1
        with np.errstate(divide="ignore"):
            scores = np.log(pairs / pairs.sum(axis=1, keepdims=True))
        nodes = np.arange(count)
        parents = np.tile(nodes, (count, 1))
        return cls(nodes, parents, scores[:-1, :-1].T, scores[-1, :-1], scores[:-1, -1])

    @classmethod
    def fit(cls, transcripts: Sequence[Transcript], count: int) -> Grammar:
        """Take the transcripts if a new run is likely to follow one of them, and else bigrams."""
        once = sum(times == 1 for times in Counter(transcripts).values())
        if once < len(transcripts) / 4:  # Good-Turing: their share is that of unseen transcripts.
            return cls.of_transcripts(transcripts)
        return cls.of_bigrams(transcripts, count)
