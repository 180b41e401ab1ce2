"""Turns the steps' names, and any recordings of them, into directions among the embeddings."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.vocabulary import BACKGROUND, Vocabulary
from anticipation_ros.models.common.job import Cache
from anticipation_ros.models.segmenter.image_text import ImageText, unit
from anticipation_ros.models.segmenter.names import Names

# Half of them leave the verb out: the network knows things better than deeds.
_OF_A_NAME = (
    "{step}",
    "a photo of a person's hands as they {step}.",
    "first-person view: {step}.",
    "{thing}",
    "a hand holding {thing}.",
    "a close-up of hands using {thing}.",
)
_OF_A_DESCRIPTION = ("{}", "a close-up of hands at work: {}.")
_AT_WORK = (
    "hands working at a table",
    "a person preparing food in a kitchen",
    "a kitchen counter with things on it",
)
_ELSEWHERE = (
    *("an empty room", "a bedroom", "a living room", "a hallway", "an office", "a street"),
    *("a person walking through a room", "a person sitting and resting", "a person lying down"),
    *("a person standing still", "a person using a phone", "a person reading"),
    *("a person exercising", "a security camera view of a room"),
    *("a blank wall", "a dark, blurred picture"),
)
_RIDGE, _WHITENING = 0.2, 0.75
_HALF_TAUGHT = 2.0  # With this many recordings of a step, they count as much as its name.


def fit_names(
    network: ImageText, vocabulary: Vocabulary, descriptions: Mapping[str, str], cache: Cache
) -> Names:
    phrasings = [_phrasings(name, descriptions.get(name, "")) for name in vocabulary.own]
    scenes = [f"a photo of {scene}." for scene in (*_AT_WORK, *_ELSEWHERE)]
    sentences = list(dict.fromkeys([*scenes, *(text for some in phrasings for text in some)]))
    load = cache((network.name, sentences), lambda: {"texts": network.texts(sentences)})
    embedded = dict(zip(sentences, load()["texts"], strict=True))
    named = [place for place, some in enumerate(phrasings) if some]
    means = [np.mean([embedded[text] for text in phrasings[place]], axis=0) for place in named]
    texts = unit(np.reshape(means, (-1, network.size)))
    at_work, elsewhere = np.split(np.array([embedded[text] for text in scenes]), [len(_AT_WORK)])
    steps = np.zeros((len(vocabulary), network.size), np.float32)
    if len(named) > 1:
        steps[named] = _told_apart(texts)
    return Names(steps, np.zeros_like(steps), np.concatenate([texts, at_work]), elsewhere)


def with_examples(names: Names, recordings: Sequence[tuple[Floats, Ints]]) -> Names:
    """Add recordings' (frames, 2D) embeddings, given each frame's place in the vocabulary."""
    sums, counts = np.zeros_like(names.steps), np.zeros((len(names.steps), 1))
    for embeddings, labels in recordings:
        views = embeddings[:, names.steps.shape[1] :].astype(np.float32)
        shown = np.unique(labels)
        for label in shown if len(shown) > 1 else ():
            sums[label] += unit(views[labels == label].mean(0) - views[labels != label].mean(0))
            counts[label] += 1
    shares = np.sqrt(counts / _HALF_TAUGHT).clip(max=3)
    return names._replace(examples=(unit(sums) * shares).astype(np.float32))


def _phrasings(name: str, description: str) -> list[str]:
    if description:
        parts = filter(None, (part.strip(" .") for part in description.split(";")))
        return [form.format(part) for part in parts for form in _OF_A_DESCRIPTION]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", name).split()
    if name in BACKGROUND or not any(character.isalpha() for character in name):
        return []
    step, thing = " ".join(words), " ".join(words[1:] or words)
    return [form.format(step=step, thing=thing) for form in _OF_A_NAME]


def _told_apart(texts: Floats) -> Floats:
    """Take out much of what names share, such as the cup that every step of a drink shows."""
    centred = texts - texts.mean(axis=0)
    variances, axes = np.linalg.eigh(centred @ centred.T)
    usual = variances.mean() + 1e-12
    gains = ((1 + _RIDGE) * usual / (variances + _RIDGE * usual)) ** _WHITENING
    return np.asarray((axes * gains) @ axes.T @ centred)
