import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_runs import recording, tea_and_coffee

from anticipation_ros.cli.main import main
from anticipation_ros.core.metrics.bootstrap import interval
from anticipation_ros.core.timeline import Segment, Timeline, labels_at
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.experiments.anticipation.fold import Fold
from anticipation_ros.experiments.anticipation.protocol import PREDICTED, Cut, Tally, best, cells
from anticipation_ros.experiments.anticipation.tables import default_tables
from anticipation_ros.experiments.cache import cached

VOCABULARY = Vocabulary("abc")
frames = st.lists(st.integers(0, 2), min_size=10, max_size=60)


def cut_of(labels, share=0.2):
    steps = [("abc"[label], 1 / 15) for label in labels]
    return Cut.of(recording("video", steps, fps=15), share, VOCABULARY, "c")


@given(frames, st.sampled_from([0.2, 0.3]))
def test_the_scorer_counts_the_frames_that_the_fields_scorers_do(labels, share):
    cut, first = cut_of(labels, share), int(share * len(labels))
    guess = np.resize([0, 1, 1, 2], len(labels))
    assert len(cut.observed) == first
    recalls = cut.recalls(guess[None, first : first + len(cut.truth)])[0]
    for window, ahead in enumerate(PREDICTED):
        scored = range(first, int((share + ahead) * len(labels)))
        for label in range(3):
            frames = [n for n in scored if labels[n] == label]
            assert recalls[window, label].tolist() == [sum(guess[frames] == label), len(frames)]


def test_the_best_sample_by_moc_need_not_be_the_best_by_accuracy():
    cut = cut_of([0] * 13 + [1] * 7)  # The longest window has nine of a, then one of b.
    recalls = cut.recalls(np.array([[0] * 10, [0] * 5 + [1] * 5]))
    assert cells(best(recalls))[-1] == pytest.approx((5 / 9 + 1) / 2)
    assert cells(best(recalls, by_accuracy=True))[-1] == 0.5


def test_the_end_of_a_task_counts_as_the_closing_class():
    labels = cut_of([0] * 20).labels([Timeline(1, True, (Segment("a", -1, 1 + 4 / 15),))])
    assert labels.tolist() == [[0] * 4 + [2] * 6]


def test_an_interval_shrinks_with_the_number_of_people():
    sums = np.column_stack([np.random.default_rng(0).random(400), np.ones(400)])
    (mean, low, high), few = (interval([sums[:n]], lambda s: s[0] / s[1]) for n in (400, 25))
    assert mean == pytest.approx(sums[:, 0].mean())
    assert high - low == pytest.approx(2 * 1.96 * sums[:, 0].std() / 20, rel=0.15)
    assert few[2] - few[1] > 3 * (high - low)


def test_several_seeds_give_their_mean_and_their_spread():
    def split(right):  # Of two people, two cuts, four windows and one class.
        return {"true/default/single": np.tile([right, 10.0], (2, 2, 4, 1, 1))}

    (table,) = default_tables("drinks", [[split(r), split(r + 2)] for r in (2, 3, 4)])
    row = dict(zip(table.columns, table.rows["default: single"], strict=True))
    assert [row["Mean"], row["Standard deviation of 3 seeds"]] == pytest.approx([40, 10])


def test_a_fold_is_worked_out_again_only_for_other_inputs(tmp_path):
    def fold(inputs, value):
        return cached(tmp_path, "fold", inputs, lambda: {"x": np.array([value])})

    assert [fold(*call)["x"][0] for call in (("a", 1), ("a", 2), ("b", 3))] == [1, 1, 3]


@pytest.mark.parametrize(
    ("data", "splits", "moc", "brier"),
    [("breakfast", 4, 49.4, 0.772), ("50salads", 5, 20.4, 1.544)],
)
def test_holding_the_last_label_gets_its_known_scores(
    real_data, tmp_path, data, splits, moc, brier
):
    scores = []
    for split in range(1, splits + 1):
        fold = Fold.load(real_data / data, split, None, 0, tmp_path)._replace(decoded={})
        tally = Tally(fold.test)
        for video, share, _, cut in fold.cuts():
            held = np.full(len(cut.truth), fold.vocabulary.index(cut.observed[-1].activity))
            tally.add(video, share, "moc", 100 * cut.recalls(held[None])[0] * (1, 0.01))
            tally.add(video, share, "brier", cut.brier(np.eye(len(fold.vocabulary))[held]))
        scores.append([cells(sums.sum(axis=0)).mean() for sums in tally.sums.values()])
    assert np.mean(scores, axis=0) == pytest.approx([moc, brier], rel=0.002)


def test_reproduce_prints_every_table_and_draws_the_figure(tmp_path, capsys):
    data, videos = tmp_path / "drinks", tea_and_coffee(8)

    def write(path, lines):
        (data / path).parent.mkdir(parents=True, exist_ok=True)
        (data / path).write_text("\n".join(lines) + "\n")

    for video in videos:
        labels = labels_at(video.activities, np.arange(0, video.duration_s, 0.5), "drink")
        write(f"groundTruth/{video.name}.txt", labels)
        for share in (0.2, 0.3) if video in videos[6:] else ():
            write(
                f"decoded/split1/obs-{share}/{video.name}.txt", labels[: int(share * len(labels))]
            )
    write("splits/train.split1.bundle", [f"{video.name}.txt" for video in videos[:6]])
    write("splits/test.split1.bundle", [f"{video.name}.txt" for video in videos[6:]])
    command = [
        "reproduce",
        "forecasting",
        str(data),
        "--fps",
        "2",
        "--jobs",
        "1",
        "--action-units",
        "32",
    ]
    command += ["--cache", str(tmp_path / "folds")]

    assert main([*command, "--json"]) == 0
    tables = {t["title"]: t["rows"] for t in map(json.loads, capsys.readouterr().out.splitlines())}
    assert [title.partition(",")[0] for title in tables][:8] == [f"Table {n}" for n in range(1, 9)]
    ours = tables["drinks: MoC, true labels observed"]
    assert ours["default: top-1"][8] > ours["default: single"][8] > 30
    assert (tmp_path / "folds" / "drinks-figure3.png").stat().st_size > 10_000

    kept = {file: file.stat().st_mtime_ns for file in (tmp_path / "folds").glob("*.safetensors")}
    assert main(command) == 0 and "| default: single " in capsys.readouterr().out
    assert kept == {file: file.stat().st_mtime_ns for file in kept}
    assert main([*command, "--splits", "7"]) == 2 and "no split 7" in capsys.readouterr().err
