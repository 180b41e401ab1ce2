"""Eq. 1, beside a case worked out scalar by scalar with torch's own distributions and LSTM."""

import numpy as np
import pytest
import torch
from torch.distributions import Categorical, Normal, kl_divergence

from anticipation_ros.models.interaction.bound import Steps, infer, loss, terms
from anticipation_ros.models.interaction.svrnn import Architecture, Svrnn
from anticipation_ros.models.interaction.torch_ops import TorchOps

FEATURES, CLASSES, MEMORY, ALPHA = (3, 2), (3, 2), 4, 7.0
STEPS, OBJECTS = 3, 2
LABELLED = (True, False, True)


def make(**changes):
    torch.manual_seed(0)
    architecture = Architecture(FEATURES, CLASSES, 5, MEMORY, 2, **changes)
    weights = {}
    for name, (inputs, outputs) in architecture.layers().items():
        weights[f"{name}.weight"] = 0.4 * torch.randn(inputs, outputs)
        weights[f"{name}.bias"] = 0.2 * torch.randn(1, outputs)
    return Svrnn(architecture, weights, TorchOps())


def make_batch(objects=OBJECTS):
    torch.manual_seed(1)
    batch = []
    for count, features, classes in zip((1, objects), FEATURES, CLASSES, strict=True):
        labels = torch.randint(classes, (STEPS + 1, 1, count))
        labels[[1, STEPS]] = -1
        x = torch.randn(STEPS, 1, count, features)
        batch.append(Steps(x, torch.ones(STEPS, 1, count), labels, labels[:-1] >= 0))
    return batch


def total(network, batch, traces):
    return sum(
        loss(terms(network, index, steps, trace), (steps.labels >= 0).float(), ALPHA).sum()
        for index, (steps, trace) in enumerate(zip(batch, traces, strict=True))
    )


def by_hand(weights, batch, traces):
    """Follow the paper entity by entity. Only the random draws of y and z are taken over."""

    def linear(who, name, *inputs):
        kind = "object" if who else "human"
        return (
            torch.cat(inputs) @ weights[f"{kind}.{name}.weight"] + weights[f"{kind}.{name}.bias"][0]
        )

    def gaussian(who, name, hidden):
        mean, spread = linear(who, name, hidden.relu()).chunk(2)
        return Normal(mean, (3 * (spread / 3).tanh()).exp())

    def shared(values, who):
        return torch.cat([values[who], values[0] if who else sum(values[1:])])

    entities = range(1 + OBJECTS)
    places = [(0, 0), *((1, slot) for slot in range(OBJECTS))]
    hs = cs = [torch.zeros(MEMORY)] * len(entities)
    bound = 0
    for t in range(STEPS):
        xs = [batch[kind].x[t, 0, slot] for kind, slot in places]
        codes = [linear(who, "encode", xs[who]).relu() for who in entities]
        states = []
        for who, (kind, slot) in enumerate(places):
            h, code = shared(hs, who), shared(codes, who)
            p_y = Categorical(logits=linear(who, "p_y", linear(who, "p_y.h", h).relu()))
            hidden = linear(who, "q_y.x", code) + linear(who, "q_y.h", h)
            q_y = Categorical(logits=linear(who, "q_y", hidden.relu()))
            label = batch[kind].labels[t, 0, slot]
            y = torch.eye(CLASSES[kind])[label] if LABELLED[t] else traces[kind].y[t, 0, slot]
            y, z = y * CLASSES[kind] ** 0.5, traces[kind].z[t, 0, slot]
            q_z = gaussian(who, "q_z", linear(who, "q_z.x", code) + linear(who, "q_z.h", h, y))
            p_z = gaussian(who, "p_z", linear(who, "p_z.h", h, y))
            p_x = Normal(linear(who, "p_x", linear(who, "p_x.h", h, y, z).relu()), 1)
            constant = FEATURES[kind] * np.log(2 * np.pi) / 2
            bound += -p_x.log_prob(xs[who]).sum() - constant + kl_divergence(q_z, p_z).sum()
            if LABELLED[t]:
                bound += -p_y.log_prob(label) - ALPHA * (p_y.log_prob(label) + q_y.log_prob(label))
            else:
                bound += kl_divergence(q_y, p_y)
            gates = linear(who, "lstm.x", codes[who]) + linear(who, "lstm.h", hs[who], y, z)
            i, f, o, g = gates.chunk(4)
            gates, silent = (
                torch.cat([2 * i, 2 * f, g, 2 * o])[None],
                torch.zeros(4 * MEMORY, MEMORY),
            )
            state = torch.lstm_cell(
                gates, (hs[who][None], cs[who][None]), torch.eye(4 * MEMORY), silent
            )
            states.append([part[0] for part in state])
        hs, cs = zip(*states, strict=True)
    return float(bound)


def test_the_bound_is_the_papers_for_labelled_and_unlabelled_steps():
    network, batch = make(), make_batch()
    traces = infer(network, batch, sample=True, gumbel=True)
    expected = by_hand(network.weights, batch, traces)
    assert float(total(network, batch, traces)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("changes", [{}, {"peak_pooling": True, "exchanges": 1}])
def test_a_padded_object_changes_nothing(changes):
    network, (human, objects) = make(**changes), make_batch(3)
    objects.present[:, :, 2], objects.labels[:, :, 2], objects.shown[:, :, 2] = 0, -1, False
    without = Steps(*(field[:, :, :2] for field in objects))
    padded, plain = (
        float(total(network, batch, infer(network, batch, sample=False, gumbel=False)))
        for batch in ([human, objects], [human, without])
    )
    assert padded == pytest.approx(plain, rel=1e-5)


@pytest.mark.parametrize("multi_entity", [False, True])
def test_only_the_multi_entity_model_lets_the_human_see_the_objects(multi_entity):
    network, (human, objects) = make(multi_entity=multi_entity), make_batch()
    first, second = (
        infer(network, [human, objects._replace(x=x)], sample=False, gumbel=False)[0].detected
        for x in (objects.x, objects.x + 1)
    )
    assert torch.equal(first, second) != multi_entity


def test_generation_encodes_the_features_that_it_decodes():
    entity = make().entities[0]
    given = torch.eye(CLASSES[0]), torch.randn(3, 2), torch.randn(3, 2 * MEMORY)
    expected = entity.layer("encode", entity.decode(*given))
    assert torch.allclose(entity.decode_encoded(*given), expected, atol=1e-5)


def test_detection_sees_neither_its_own_label_nor_a_later_step():
    network, (human, objects) = make(), make_batch()
    x, labels = human.x.clone(), human.labels.clone()
    x[1:] += 1
    labels[0] = (labels[0] + 1) % CLASSES[0]
    first, second = (
        infer(network, [steps, objects], sample=False, gumbel=False)[0].detected
        for steps in (human, human._replace(x=x, labels=labels))
    )
    assert torch.equal(first[0], second[0])
    assert not torch.equal(first[1], second[1])
