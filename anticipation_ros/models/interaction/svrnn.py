"""The SVRNN and the ME-SVRNN of Bütepage and Kragic (2018), sections II-B and II-C.

A step is whatever the caller makes it: a whole segment in the paper, a second in the node.
Everything comes as a pair: the human's, of shape (..., 1, size), and the objects', of shape
(..., objects, size). All objects share their weights.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from anticipation_ros.models.interaction.ops import Array, Ops

ENTITIES = ("human", "object")
Pair = Sequence[Array]


@dataclass(frozen=True)
class Architecture:
    features: Sequence[int]  # The size of x, for the human and for an object.
    classes: Sequence[int]  # The size of y, likewise.
    width: int  # Of the hidden layers.
    memory: int  # The size of h.
    latent: int  # The size of z.
    multi_entity: bool = True  # False: the SVRNN, whose entities do not see each other.
    # Two additions to the paper. A sum grows with every idle object in view, and a peak does not.
    peak_pooling: bool = False
    exchanges: int = 0  # Layers that mix the entities' encodings before they are used.
    horizons: int = 0  # Later times for which the human's label is foretold directly.

    def layers(self) -> dict[str, tuple[int, int]]:
        """Return the sizes of each linear layer's input and output."""
        sides, width, narrow = 1 + self.multi_entity, self.width, 4 * self.latent
        context, layers = sides * self.memory, {}
        for entity, x, y in zip(ENTITIES, self.features, self.classes, strict=True):
            sizes = {
                "encode": (x, width),
                **{f"exchange{index}": (2 * width, width) for index in range(self.exchanges)},
                "q_y.x": (sides * width, width),
                "q_y.h": (context, width),
                "q_y": (width, y),
                "q_z.x": (sides * width, narrow),
                "q_z.h": (context + y, narrow),
                "q_z": (narrow, 2 * self.latent),
                "p_y.h": (context, width),
                "p_y": (width, y),
                "p_z.h": (context + y, narrow),
                "p_z": (narrow, 2 * self.latent),
                "p_x.h": (context + y + self.latent, width),
                "p_x": (width, x),
                "lstm.x": (width, 4 * self.memory),
                "lstm.h": (self.memory + y + self.latent, 4 * self.memory),
            }
            layers.update({f"{entity}.{name}": size for name, size in sizes.items()})
        if self.horizons:
            layers["human.later"] = context, self.horizons * self.classes[0]
        return {**layers, "object.soon.h": (context, narrow), "object.soon": (narrow, 1)}


class Evidence(NamedTuple):
    """What x adds to each recurrent layer. Training computes it for all steps at once."""

    y: Array  # (..., entities, width)
    z: Array  # (..., entities, 4 * latent)
    gates: Array  # (..., entities, 4 * memory)


class Memory(NamedTuple):
    hidden: Array  # h: (..., entities, memory). Zero at the start, and for an absent object.
    cell: Array  # (..., entities, memory)


class Gaussian(NamedTuple):
    mean: Array  # (..., entities, latent)
    log_sd: Array


class Entity:
    """The distributions of Figure 2 for one kind of entity. `context` is h_{t-1}, as shared."""

    def __init__(self, name: str, weights: Mapping[str, Array], ops: Ops) -> None:
        self._ops = ops
        self._layers = {
            key[len(name) + 1 : -len(".weight")]: (weight, weights[key[: -len("weight")] + "bias"])
            for key, weight in weights.items()
            if key.startswith(name) and key.endswith(".weight")
        }

    def layer(self, name: str, *inputs: Array) -> Array:
        x = self._ops.join(inputs) if len(inputs) > 1 else inputs[0]
        return self._ops.linear(x, *self._layers[name])

    def units(self, x: Array) -> Array:
        return self._ops.dropout(self._ops.relu(x))

    def prior_y(self, context: Array) -> Array:
        """The logits of p(y_t | h_{t-1}): anticipation."""
        return self.layer("p_y", self.units(self.layer("p_y.h", context)))

    def prior_z(self, y: Array, context: Array) -> Gaussian:
        """p(z_t | y_t, h_{t-1})"""
        return self._gaussian("p_z", self.layer("p_z.h", context, _loud(y)))

    def decode(self, y: Array, z: Array, context: Array) -> Array:
        """The mean of p(x_t | y_t, z_t, h_{t-1}), a Gaussian of unit variance."""
        return self.layer("p_x", self.units(self.layer("p_x.h", context, _loud(y), z)))

    def decode_encoded(self, y: Array, z: Array, context: Array) -> Array:
        """The layer `encode` of what `decode` gives. Two linear layers meet, so one serves."""
        return self._ops.linear(self.units(self.layer("p_x.h", context, _loud(y), z)), *self._both)

    @cached_property
    def _both(self) -> tuple[Array, Array]:
        (first, offset), (second, bias) = self._layers["p_x"], self._layers["encode"]
        return first @ second, offset @ second + bias

    def posterior_y(self, x: Evidence, context: Array) -> Array:
        """The logits of q(y_t | x_t, h_{t-1}): detection."""
        return self.layer("q_y", self.units(x.y + self.layer("q_y.h", context)))

    def posterior_z(self, x: Evidence, y: Array, context: Array) -> Gaussian:
        """q(z_t | x_t, y_t, h_{t-1})"""
        return self._gaussian("q_z", x.z + self.layer("q_z.h", context, _loud(y)))

    def remember(self, memory: Memory, gates: Array, y: Array, z: Array) -> Memory:
        """h_t = LSTM(h_{t-1}, x_t, y_t, z_t): Figure 2c."""
        gates = gates + self.layer("lstm.h", memory.hidden, _loud(y), z)
        enter, keep, show, fresh = self._ops.split(self._ops.gate(gates), 4)
        cell = keep * memory.cell + enter * (2 * fresh - 1)  # tanh(a) = 2 sigmoid(2 a) - 1
        return Memory(show * self._ops.tanh(cell), cell)

    def soon(self, context: Array) -> Array:
        """The logit that an object at rest is handled within the window. Not in the paper."""
        return self.layer("soon", self.units(self.layer("soon.h", context)))

    def later(self, context: Array) -> Array:
        """The logits of the human's label at each horizon, side by side. Not in the paper."""
        return self.layer("later", self._ops.dropout(context))

    def _gaussian(self, name: str, hidden: Array) -> Gaussian:
        mean, spread = self._ops.split(self.layer(name, self.units(hidden)), 2)
        return Gaussian(mean, 3 * self._ops.tanh(spread / 3))  # Bounded, so that exp stays finite.


class Svrnn:
    """The entities together. Weights with a leading axis of members run an ensemble at once."""

    def __init__(self, architecture: Architecture, weights: Mapping[str, Array], ops: Ops) -> None:
        self.architecture, self.weights, self.ops = architecture, weights, ops
        self.entities = tuple(Entity(name, weights, ops) for name in ENTITIES)

    def read(self, x: Pair, present: Array = 1) -> list[Evidence]:
        """`present` is (..., objects, 1), and 0 for an object that only pads a batch."""
        encoded = [e.layer("encode", own) for e, own in zip(self.entities, x, strict=True)]
        codes = self._mix(encoded, present)
        return [
            Evidence(e.layer("q_y.x", both), e.layer("q_z.x", both), e.layer("lstm.x", own))
            for e, own, both in zip(self.entities, codes, self._share(*codes), strict=True)
        ]

    def contexts(self, memories: Sequence[Memory]) -> Pair:
        """h^{HO} and h^{oH}. All entities step from these, so none sees another's new state."""
        return self._share(*(memory.hidden for memory in memories))

    def generate(
        self,
        memories: Sequence[Memory],
        draw_y: Sequence[Callable[[Array], Array]],
        draw_z: Callable[[Gaussian], Array],
    ) -> tuple[list[Memory], list[Array], list[Array]]:
        """One closed-loop step of section III-B. Return the new memories, y and z."""
        ys, zs, xs = [], [], []
        for entity, draw, context in zip(
            self.entities, draw_y, self.contexts(memories), strict=True
        ):
            ys.append(draw(entity.prior_y(context)))
            zs.append(draw_z(entity.prior_z(ys[-1], context)))
            xs.append(entity.decode_encoded(ys[-1], zs[-1], context))
        steps = zip(self.entities, memories, self._mix(xs, 1), ys, zs, strict=True)
        return [e.remember(m, e.layer("lstm.x", code), y, z) for e, m, code, y, z in steps], ys, zs

    def _mix(self, encoded: Pair, present: Array) -> Pair:
        human, objects = self.entities
        codes = [e.units(own) for e, own in zip(self.entities, encoded, strict=True)]
        for index in range(self.architecture.exchanges):
            name, (person, things) = f"exchange{index}", codes
            things = things + objects.units(objects.layer(name, things, person))
            person = person + human.units(human.layer(name, person, self._pool(things * present)))
            codes = [person, things]
        return codes[0], codes[1] * present

    def _share(self, human: Array, objects: Array) -> Pair:
        """Section II-C: the human sees the objects' sum, and each object sees the human."""
        if not self.architecture.multi_entity:
            return human, objects
        return self.ops.join([human, self._pool(objects)]), self.ops.join([objects, human])

    def _pool(self, objects: Array) -> Array:
        return (self.ops.peak if self.architecture.peak_pooling else self.ops.total)(objects)


def _loud(y: Array) -> Array:
    """Give a one-hot label a mean square of 1, lest the wide inputs beside it drown it."""
    return y * math.sqrt(y.shape[-1])
