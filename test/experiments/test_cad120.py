"""The readers and `reproduce cad120`, on a small made-up folder in the data set's layout."""

import csv
import json
import shutil
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import f1_score

from anticipation_ros.cli.main import main
from anticipation_ros.core.errors import InputError
from anticipation_ros.experiments.cad120 import generation, methods
from anticipation_ros.experiments.cad120 import segments as protocol
from anticipation_ros.experiments.cad120.batches import inputs
from anticipation_ros.experiments.cad120.training import fit_svrnns
from anticipation_ros.io.cad120 import read_recordings
from anticipation_ros.io.cad120_segments import AFFORDANCES, SUB_ACTIVITIES, read_segmented
from anticipation_ros.models.interaction.training import fit as interaction

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FEATURES = "features_cad120_ground_truth_segmentation/features_binary_svm_format"
STEPS = [
    ("null", "stationary"),
    ("reaching", "reachable"),
    ("opening", "openable"),
    ("closing", "closeable"),
]
FRAMES = 36  # Of each step.


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def bits(count, ones):
    """Ten cumulative bits for each measurement, all of the same rank."""
    return " ".join(f"{index + 1}:{int(index % 10 < ones)}" for index in range(count))


def write_video(root, video):
    for k, (action, role) in enumerate(STEPS, 1):
        a, roles = SUB_ACTIVITIES.index(action) + 1, {2: 2, 1: AFFORDANCES.index(role) + 1}
        write(
            root / FEATURES / f"{video}_{k}.txt",
            [
                f"2 2 2 12 10 {k}",
                *(f"{r} {o} {bits(180, k + o)}" for o, r in roles.items()),
                f"{a} 1 {bits(630, k)}",
                *(f"{roles[o]} {roles[p]} {o} {p} {bits(200, o)}" for o, p in permutations(roles)),
                *(f"{r} {a} {o} {bits(400, o)}" for o, r in roles.items()),
            ],
        )
        if k > 1:
            lines = ["2 1 1 2", *(f"2 2 {o} {bits(40, k)}" for o in roles), f"1 1 1 {bits(160, k)}"]
            write(root / FEATURES / f"{video}_{k - 1}_{k}.txt", lines)
    tracks = ("head_1", "hand_1", "hand_2", "box_1", "cup_1", "book_1")
    rows = [
        f"{f},300,50,50,60,{300 - f},250,30,30,0,0,0,0,150,240,80,60,400,260,30,40,500,260,50,20"
        for f in range(1, len(STEPS) * FRAMES + 1)
    ]
    header = "frame," + ",".join(f"{track}.{part}" for track in tracks for part in "xywh")
    write(root / "tracks" / "boxes" / f"{video}.csv", [header, *rows])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, links = tmp_path_factory.mktemp("cad120"), ["video_id,id,type,track"]
    for subject, videos in {"Subject1": ("011", "012"), "Subject3": ("031", "032")}.items():
        write(root / "folds" / f"{subject}.txt", videos)
        labels = [
            f"{video},{k * FRAMES + 1},{(k + 1) * FRAMES},{action},{role},stationary"
            for video in videos
            for k, (action, role) in enumerate(STEPS)
        ]
        write(root / "annotations" / subject / "having_meal" / "labeling.txt", labels)
        for video in videos:
            write_video(root, video)
            links += [f"{video},1,box,box_1", f"{video},2,cup,cup_1"]
    write(root / "tracks" / "object_map.csv", links)
    return root


@pytest.fixture
def hurried(monkeypatch):
    for name in ("SHORT", "DEFAULT", "BRIEF"):
        method = getattr(methods, name)
        recipe = replace(method.recipe, updates=2)
        monkeypatch.setattr(
            methods, name, method._replace(recipe=recipe, members=min(2, method.members))
        )
    recipe = replace(interaction._RECIPES["default"], updates=2, batch=3)
    monkeypatch.setitem(interaction._RECIPES, "default", recipe)


def test_tracks_come_with_every_object_and_labels_by_track(folder):
    recording = read_recordings(folder)[0]
    human, objects = next(recording.scenes())
    assert (recording.name, recording.person) == ("011", "Subject1")
    assert objects.ids == ("box_1", "cup_1", "book_1")
    assert objects.centers[0].tolist() == [190, 270]
    assert human.seen.tolist() == [True, True, True, False]
    assert human.stamp_ns == recording.origin_ns
    assert list(recording.affordances) == ["box_1", "cup_1"]
    assert recording.affordances["box_1"][1] == (
        "reachable",
        pytest.approx(1.2),
        pytest.approx(1.2),
    )


def test_segments_are_in_id_order_and_hold_nothing_of_the_next(folder):
    video = read_segmented(folder)[0]
    assert video.affordances[1].tolist() == [
        AFFORDANCES.index(n) for n in ("reachable", "stationary")
    ]
    assert video.objects[0, :, :10].sum(axis=-1).tolist() == [2, 3]
    assert video.human[:, 630:640].sum(axis=-1).tolist() == [0, 2, 3, 4]
    assert video.objects[0, 0, [221, 421]].tolist() == [0, 1]  # Its edge out, and its edge in.


def test_a_damaged_file_is_named(tmp_path, capsys):
    assert main(["reproduce", "cad120", str(tmp_path), "--out", str(tmp_path / "out")]) == 2
    assert "no CAD-120 folder" in capsys.readouterr().err
    write(tmp_path / "folds" / "Subject1.txt", ["011"])
    write(tmp_path / "annotations" / "a" / "b" / "labeling.txt", ["011,one,2,null"])
    with pytest.raises(InputError, match=r"labeling\.txt is not as CAD-120 has it"):
        read_recordings(tmp_path)


def test_a_table_in_the_folder_gives_steps_to_the_videos_that_it_lists(folder, tmp_path):
    path = shutil.copytree(folder, tmp_path / "copy")
    first, *_ = read_recordings(path)
    write(path / "labels.csv", ["recording,start,end,activity,task", f"{first.name},1,2,pour,tea"])
    listed, *others = read_recordings(path)
    assert ([s.activity for s in listed.activities], listed.task) == (["idle", "pour"], "tea")
    assert listed.sub_activities == first.sub_activities
    assert not any(other.activities for other in others)
    write(path / "labels.csv", ["recording,start,end,activity", "999,1,2,pour"])
    with pytest.raises(InputError, match="999, which no subject has"):
        read_recordings(path)


def test_predictions_give_the_printed_scores_and_folds_are_kept(folder, hurried, tmp_path, capsys):
    command = ["reproduce", "cad120", str(folder), "--out", str(tmp_path), "--json"]
    assert main(command) == 0
    printed = capsys.readouterr().out
    tables = {
        t["title"].partition(":")[0]: t["rows"] for t in map(json.loads, printed.splitlines())
    }
    with (tmp_path / "predictions.csv").open() as file:
        rows = list(csv.DictReader(file))

    def f1(*wanted):
        keys = [(r["method"], r["features"], r["task"], r["entity"] == "human") for r in rows]
        chosen = [row for row, key in zip(rows, keys, strict=True) if key == wanted]
        folds = [[r for r in chosen if r["subject"] == s] for s in ("Subject1", "Subject3")]
        pairs = [([r["truth"] for r in f], [r["predicted"] for r in f]) for f in folds]
        known = [sorted({*truth, *said} - {"unknown"}) for truth, said in pairs]
        each = zip(pairs, known, strict=True)
        return 100 * np.mean([f1_score(*p, labels=k, average="macro") for p, k in each])

    cells = [(task, human) for task in ("detection", "anticipation") for human in (True, False)]
    assert tables["Our default"]["default"] == pytest.approx(
        [f1("default", "segments", *c) for c in cells]
    )
    live = tables["Live, on box tracks"]["mean"]
    assert live[:4] == pytest.approx([f1("default", "tracks", *cell) for cell in cells])
    assert {row["method"] for row in rows} == {"s-rnn", "svrnn", "me-svrnn", "default"}
    assert (tmp_path / "figure3.png").read_bytes().startswith(b"\x89PNG")

    written = {file: file.stat().st_mtime_ns for file in (tmp_path / "folds").iterdir()}
    assert main(command) == 0
    assert capsys.readouterr().out == printed
    assert written == {file: file.stat().st_mtime_ns for file in (tmp_path / "folds").iterdir()}


def test_several_seeds_give_their_mean_and_spread(folder, hurried, tmp_path, capsys):
    def rows(*words):
        command = ["reproduce", "cad120", str(folder), "--out", str(tmp_path), "--json", *words]
        assert main([*command, "--only", "default"]) == 0
        return json.loads(capsys.readouterr().out.splitlines()[0])["rows"]

    each = [rows("--seed", seed)["default"] for seed in "01"]
    both = rows("--seeds", "2")
    assert each[0] != each[1]
    assert both["default"] == pytest.approx(np.mean(each, axis=0))
    assert both["default, spread"] == pytest.approx(np.std(each, axis=0, ddof=1))


def test_a_fold_learns_nothing_from_those_that_are_trained_beside_it(folder, hurried):
    videos = read_segmented(folder)
    others = [v._replace(human=-v.human, sub_activities=0 * v.sub_activities) for v in videos]
    first, second = (fit_svrnns(methods.BRIEF, [videos, some], 0) for some in (videos, others))
    for fold, same in enumerate((True, False)):
        ours, theirs = first[fold][0].weights, second[fold][0].weights
        assert all(ours[name].equal(theirs[name]) for name in ours) == same


def test_only_the_peeking_inputs_hold_the_next_segment(folder):
    videos = read_segmented(folder)
    ranks, peeking = (inputs(kind, videos, videos)[0].human for kind in ("ranks", "peeking"))
    assert peeking[:-1, 63:79] == pytest.approx(ranks[1:, 63:79])
    assert np.array_equal(peeking[:, :63], ranks[:, :63])


def test_no_test_label_reaches_a_prediction(folder, hurried, tmp_path):
    fold = protocol.subject_folds(read_segmented(folder))[0]
    wrong = [
        v._replace(sub_activities=v.sub_activities[::-1], affordances=v.affordances[::-1])
        for v in fold.test
    ]
    ours, theirs = (
        protocol.Protocol([f], [0], tmp_path)
        .svrnn("m", methods.SHORT, generating=True)[0][0]
        .arrays
        for f in (fold, fold._replace(test=wrong))
    )
    assert all(
        np.array_equal(ours[k], theirs[k]) for k in ours if k.startswith(("final", "samples"))
    )
    assert not np.array_equal(ours["feature_errors"], theirs["feature_errors"])


def test_the_claims_about_generation_are_counted(folder):
    videos = read_segmented(folder)
    bigram = generation.bigram_futures(videos, videos, 0)  # One order only, so it is always right.
    closed, _, unrelated, right = generation.claims([(videos, bigram)])
    assert (closed, unrelated, right) == (100, 0, 100)
    cleaning = np.full_like(bigram, SUB_ACTIVITIES.index("cleaning"))
    closed, _, unrelated, right = generation.claims([(videos, cleaning)])
    assert (closed, unrelated, right) == (0, 100, 0)


def test_the_real_folder_has_the_published_counts(real_data):
    recordings, videos = read_recordings(real_data / "cad120"), read_segmented(real_data / "cad120")
    assert len(recordings) == len(videos) == 124
    assert sum(len(video.human) for video in videos) == 1186
    assert sum(len(recording.affordances) for recording in recordings) == 268
