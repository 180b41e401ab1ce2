import pickle

import numpy as np
import pytest
from bags import START_NS, bag_of, features, grey, video_of

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment
from anticipation_ros.io.datasets import decoded, load_dataset
from anticipation_ros.io.sources import open_recording
from anticipation_ros.io.video import read_video

FRAMES = {"P01_tea": 40, "P02_tea": 50, "P03_tea": 60}


def put(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (root / name).write_text(content)
        else:
            np.save(root / name, content)
    return root


def counting(frames, size=7):
    return np.tile(np.arange(frames, dtype=np.float16)[:, None], size)


@pytest.fixture
def field(tmp_path):
    files = {
        "mapping.txt": "0 SIL\n1 stir\n2 pour\n",
        "splits/train.split1.bundle": "#bundle\n./data/groundTruth/P02_tea.txt\nP03_tea.txt\n",
        "splits/test.split1.bundle": "P01_tea.txt\n",
        "splits/test.split2.bundle": "P02_tea.txt\n",
        "decoded/split1/obs-0.2/P01_tea.txt": "stir\n" * 8,
        "decoded/split2/obs-0.2/P02_tea.txt": "pour\n" * 10,
    }
    for name, frames in FRAMES.items():
        files[f"groundTruth/{name}.txt"] = "SIL\n" * 10 + "pour\n" * (frames - 10)
    return put(tmp_path, files)


def names(recordings):
    return [recording.name for recording in recordings]


def test_a_split_divides_the_recordings_and_leaks_no_recognised_labels(field):
    data = load_dataset(field, split=1, fps=10)
    assert (names(data.train), names(data.test)) == (["P02_tea", "P03_tea"], ["P01_tea"])
    assert (data.activities, data.splits) == (("SIL", "stir", "pour"), (1, 2))
    assert [r.person for r in data.recordings] == ["P01", "P02", "P03"]
    assert [r.recognised for r in data.recordings] == [(), ((("pour", 0, 1),),), ()]
    assert decoded(field, 1, 0.2, fps=10) == {"P01_tea": (("stir", 0, 0.8),)}
    assert names(load_dataset(field, split=2, fps=10).train) == ["P01_tea", "P03_tea"]
    assert load_dataset(field, fps=10).test == ()


def test_a_people_table_overrides_the_names(field):
    put(field, {"people.csv": "Recording;Person;Finished\nP01_tea.txt;a;no\np02_tea;A;\n"})
    found = [(r.person, r.finished) for r in load_dataset(field, fps=10).recordings]
    assert found == [("a", False), ("a", True), ("P03", True)]


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("size", [7, 50], ids=["narrow", "one is square"])
def test_arrays_load_in_either_orientation_and_a_few_frames_off(field, transposed, size):
    for (name, frames), off in zip(FRAMES.items(), (-2, 0, 3), strict=True):
        array = counting(frames + off, size)
        put(field, {f"features/{name}.npy": array.T if transposed else array})
    short, exact, long = (
        list(pickle.loads(pickle.dumps(r.features))())
        for r in load_dataset(field, fps=10).recordings
    )
    assert [f.vector[0] for f in short] == [*range(38), 37, 37]
    assert [(f.stamp_ns, *set(f.vector)) for f in exact] == [(to_ns(i / 10), i) for i in range(50)]
    assert len(long) == 60


def test_features_of_a_split_are_used_with_that_split_alone(field):
    for split in (1, 2):
        put(
            field,
            {f"features/split{split}/{n}.npy": counting(f) + split for n, f in FRAMES.items()},
        )
    assert next(load_dataset(field, split=2, fps=10).test[0].features()).vector[0] == 2
    unsplit = load_dataset(field, fps=10)
    assert unsplit.recordings[0].features is None
    assert "--split" in unsplit.notes[0]


def test_videos_give_their_rate_to_labels_of_each_frame(field):
    (field / "videos").mkdir()
    for name, frames in FRAMES.items():
        video_of(field / "videos" / f"{name}.avi", [0] * frames, fps=20)
    first = load_dataset(field).recordings[0]
    assert (first.fps, first.duration_s, sum(1 for _ in first.images())) == (20, 2, 40)


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({}, {"fps": None}, "P01_tea.txt .* pass --fps"),
        ({"people.csv": "recording,person\nP01tea,a\n"}, {}, "row 2: .*did you mean 'p01_tea'"),
        ({}, {"split": 3}, "has no split 3, only 1, 2"),
        ({"groundTruth/P01_tea.txt": "SIL\npuor\n"}, {}, "row 2: 'puor' is not in mapping.txt"),
        ({"splits/test.split1.bundle": "P02_tea\n"}, {"split": 1}, "also a test recording"),
        ({"splits/test.split1.bundle": "P09_tea\n"}, {"split": 1}, "row 1: there are no labels of"),
        ({"features/P01_tea.npy": counting(80)}, {}, "P01_tea.npy is near the 40 frames"),
        ({"features/P01_tea.npy": np.zeros(40)}, {}, "should be frames x features"),
        ({"features/P01_tea.npy": np.array([[{}]])}, {}, "not a whole .npy array of numbers"),
        (
            {"features/P01_tea.npy": counting(40), "features/P02_tea.npy": counting(50, 9)},
            {},
            "P02_tea.npy .* have 7 features",
        ),
    ],
)
def test_a_faulty_data_set_is_refused_with_the_file(field, files, options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(put(field, files), **{"fps": 10, **options})


def test_a_table_finds_each_kind_of_recording_and_says_what_it_does_not(tmp_path):
    rows = "".join(f"{name},0.5,2,stir\n" for name in ("Bag", "video.mp4", "array", "run_4"))
    put(
        tmp_path, {"labels.csv": "recording,start,end,activity\n" + rows, "array.npy": counting(25)}
    )
    bag_of(tmp_path / "bag", [*features(30), grey(0.5, 0)])
    bag_of(tmp_path / "run4", features(3))
    video_of(tmp_path / "bag.mp4", [0] * 5)
    video_of(tmp_path / "video.mp4", [0] * 20)
    for path in (tmp_path, tmp_path / "labels.csv"):
        data = load_dataset(path, fps=10)
        bag, array, lone, video = data.recordings
        assert (bag.origin_ns, list(data.bags)) == (START_NS + to_ns(0.5), ["Bag"])
        assert [len(list(s())) for s in (bag.images, array.features, video.images)] == [1, 25, 20]
        assert (lone.images, lone.features) == (None, None)
        assert "labels of run_4 (did you mean 'run4'?)" in data.notes[0]


@pytest.mark.parametrize(
    "record",
    [
        lambda root: bag_of(root / "a", features(50)),
        lambda root: video_of(root / "a.mp4", [0] * 50),
        lambda root: np.save(root / "a.npy", counting(50)),
    ],
    ids=["bag", "video", "array"],
)
def test_a_label_past_the_recording_is_refused_with_its_row(tmp_path, record):
    record(tmp_path)
    put(tmp_path, {"labels.csv": "recording,start,end,activity\na,3,9,stir\na,0,3,pour\n"})
    with pytest.raises(InputError, match=r"row 2: 'stir' ends at 9 s, past the end of a at [45]"):
        load_dataset(tmp_path, fps=10)


def labelled_bag(path, **labels):
    labels = {"activities": (Segment("stir", 0, 2),), "origin_ns": START_NS, **labels}
    return bag_of(path, [Recording("", **labels), *features(30)])


def test_labelled_bags_are_data_alone_in_a_folder_or_as_bare_files(tmp_path):
    (bare := tmp_path / "bare").mkdir()
    for name in ("run_0", "run_1"):
        path = labelled_bag(tmp_path / "all" / name, person=name)
        (bare / f"{name}.mcap").write_bytes((path / f"{name}.mcap").read_bytes())
    assert names(load_dataset(path).recordings) == ["run_1"]
    for folder in (path.parent, bare):
        assert [r.person for r in load_dataset(folder).recordings] == ["run_0", "run_1"]


def test_a_table_may_lie_inside_its_bag(tmp_path):
    bag = put(bag_of(tmp_path / "a", features(30)), {"labels.csv": "a,0,2.5,pour\n"})
    assert list(load_dataset(bag).bags) == ["a"]


def test_a_table_overrides_a_bags_activities_and_keeps_its_finer_labels(tmp_path):
    labelled_bag(
        tmp_path / "a", origin_ns=START_NS + to_ns(1), sub_activities=(Segment("moving", 0, 1),)
    )
    put(tmp_path, {"labels.csv": "recording,start,end,activity\na,0,3,pour\n"})
    (a,) = load_dataset(tmp_path).recordings
    assert (a.activities, a.sub_activities) == ((("pour", 0, 3),), (("moving", 1, 1),))


def test_bags_with_no_labels_or_faulty_ones_are_refused(tmp_path):
    with pytest.raises(InputError, match="holds no labels"):
        load_dataset(bag_of(tmp_path / "bare", features(3)))
    with pytest.raises(InputError, match="overlaps"):
        load_dataset(
            labelled_bag(tmp_path / "a", activities=(Segment("a", 0, 2), Segment("b", 1, 2)))
        )


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("transposed", [False, True])
def test_an_array_of_several_blocks_is_read_exactly(tmp_path, order, transposed):
    array = np.random.default_rng(0).random((1200, 2048), np.float32)
    np.save(tmp_path / "a.npy", np.asarray(array.T if transposed else array, ">f8", order))
    stream = open_recording(tmp_path / "a.npy", 10, feature_size=2048).features
    assert np.array_equal([frame.vector for frame in stream()], array)


def test_a_lone_array_is_turned_by_the_models_size(tmp_path):
    np.save(path := tmp_path / "a.npy", counting(20).T)
    assert len(list(open_recording(path, 10, feature_size=7).features())) == 20
    with pytest.raises(InputError, match="trained on 8 features"):
        open_recording(path, 10, feature_size=8)
    with pytest.raises(InputError, match="pass --fps"):
        open_recording(path, None)


def test_reordered_frames_of_an_avi_keep_their_times(tmp_path):
    path = video_of(tmp_path / "a.avi", range(0, 120, 10), codec="libx264")
    assert [frame.stamp_ns for frame in read_video(path)] == [to_ns(i / 10) for i in range(12)]


def test_a_video_is_stamped_from_0_and_a_broken_one_is_named(tmp_path):
    frames = list(read_video(video_of(tmp_path / "a.mp4", [0, 100, 200])))
    assert [f.stamp_ns for f in frames] == [0, to_ns(0.1), to_ns(0.2)]
    assert [f.data.mean() for f in frames] == pytest.approx([0, 100, 200], abs=4)
    (tmp_path / "a.mp4").write_bytes(b"nothing" * 50)
    with pytest.raises(InputError, match=r"a\.mp4 cannot be read as a video"):
        list(read_video(tmp_path / "a.mp4"))


@pytest.mark.parametrize(
    ("folder", "count", "people", "fps", "terms"),
    [
        ("breakfast", 1712, 52, 15, "CC BY 4.0"),
        ("50salads", 50, 25, 30, "CC BY-NC-SA 4.0"),
        ("50salads_cnn", 50, 25, 3, "CC BY-NC-SA 4.0"),
        ("cad120", 124, 4, 30, "no licence"),
    ],
)
def test_the_public_data_sets_load_with_their_people_rate_and_terms(
    real_data, folder, count, people, fps, terms
):
    data = load_dataset(real_data / folder, split=1)
    assert (len(data.train) + len(data.test), data.recordings[0].fps) == (count, fps)
    assert len({r.person for r in data.recordings}) == people
    assert not {r.person for r in data.train} & {r.person for r in data.test}
    assert data.terms.startswith(terms)
