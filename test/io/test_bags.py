import pickle
import shutil
import sqlite3
import tracemalloc
from contextlib import closing
from dataclasses import replace

import pytest
from bags import START_NS, bag_of, features, foreign_bag, grey
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer
from rosbags.rosbag2 import Reader

from anticipation_ros.core import topics
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.history import History
from anticipation_ros.core.observations import COMPRESSED, EventKind
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment
from anticipation_ros.io.bags import CAMERA, Bag, write_bag, write_recording
from anticipation_ros.io.bags.cdr import serialize
from anticipation_ros.io.bags.streams import in_stamp_order, time_zero_ns
from anticipation_ros.io.sources import open_recording
from anticipation_ros.simulation.kitchen import simulate

FEATURES = [topics.FRAME_FEATURES]
FORMS = [
    ("SQLITE3", "NONE"),
    ("SQLITE3", "FILE"),
    ("SQLITE3", "MESSAGE"),
    ("MCAP", "NONE"),
    ("MCAP", "FILE"),
    ("MCAP", "MESSAGE"),
    ("MCAP", "STORAGE"),
]


def numbers(bag):
    return [int(message.value().vector[0]) for message in bag.messages(FEATURES)]


def storage_file(folder):
    (file,) = (file for file in folder.iterdir() if file.name != "metadata.yaml")
    return file


@pytest.mark.parametrize(("storage", "compression"), FORMS)
def test_every_form_of_storage_reads_as_a_folder_a_bare_file_and_without_metadata(
    tmp_path, storage, compression
):
    folder = foreign_bag(tmp_path / "bag", features(50), storage, compression)
    folder = folder.rename(tmp_path / "run #1, 100%?")
    assert numbers(Bag(folder)) == numbers(Bag(storage_file(folder))) == list(range(50))
    (folder / "metadata.yaml").unlink()
    bag = pickle.loads(pickle.dumps(Bag(folder)))
    assert (numbers(bag), bag.damage, bag.channels[0].messages) == (list(range(50)), [], 50)


@pytest.mark.parametrize(("storage", "compression"), FORMS)
def test_a_bag_cut_short_gives_its_beginning_and_says_so(tmp_path, caplog, storage, compression):
    file = storage_file(
        foreign_bag(tmp_path / "bag", features(600, size=256), storage, compression)
    )
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
    found = numbers(bag := Bag(file.parent))
    assert found == list(range(len(found)))
    assert 300 < len(found) == bag.channels[0].messages < 600
    assert caplog.text.count("cut short") == len(bag.damage) == 1


@pytest.mark.parametrize("options", [{"use_chunking": False}, {"compression": CompressionType.LZ4}])
def test_other_mcap_writers_and_unknown_types_are_read_whole_or_cut(tmp_path, options):
    file = tmp_path / "bag.mcap"
    with file.open("wb") as stream:
        writer = Writer(stream, **options)
        writer.start("ros2")
        ours = writer.register_schema(topics.FRAME_FEATURES.type, "ros2msg", b"")
        other = writer.register_schema("acme/msg/Gripper", "ros2msg", b"")
        ours, other = (writer.register_channel(f"/t{key}", "cdr", key) for key in (ours, other))
        for value in features(300, size=256):
            writer.add_message(ours, value.stamp_ns, serialize(value), 0)
            writer.add_message(other, value.stamp_ns, b"\0\1\0\0?", 0)
        writer.finish()
    assert (sum(1 for _ in Bag(file).messages()), Bag(file).damage) == (600, [])
    file.write_bytes(file.read_bytes()[:250_000])
    assert numbers(Bag(file))[:150] == list(range(150))


def test_damage_in_the_middle_of_an_indexed_file_is_skipped_and_reported(tmp_path, caplog):
    file = storage_file(bag_of(tmp_path / "bag", features(3000, size=512)))
    content = bytearray(file.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 200_000] = bytes(200_000)
    file.write_bytes(content)
    found = numbers(Bag(file))
    assert (found[0], found[-1]) == (0, 2999)
    assert len(found) < 3000
    assert "damaged" in caplog.text


def test_chunks_that_overlap_in_time_are_read_in_the_order_received(tmp_path):
    values = features(2000, size=256)
    assert numbers(Bag(bag_of(tmp_path / "bag", values[1::2] + values[::2]))) == list(range(2000))


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE sqlite_master SET sql = CAST(x'43524541544520ff' AS TEXT) WHERE name = 'topics'",
        "UPDATE topics SET name = x'00'",
    ],
    ids=["the schema", "a topic"],
)
def test_a_database_with_garbled_values_is_called_damaged(tmp_path, damage):
    (file,) = foreign_bag(tmp_path / "bag", features(3)).glob("*.db3")
    database = sqlite3.connect(file)
    database.executescript(f"PRAGMA writable_schema = ON; {damage}")
    database.close()
    with pytest.raises(InputError, match="damaged"):
        Bag(file)


def test_a_row_whose_time_is_garbled_is_reported(tmp_path):
    (file,) = foreign_bag(tmp_path / "bag", features(3)).glob("*.db3")
    database = sqlite3.connect(file)
    database.executescript("UPDATE messages SET timestamp = 'x' WHERE id = 3")
    database.close()
    bag = Bag(file)
    assert len(list(bag.messages())) == 2 and "damaged" in bag.damage[0]


def test_the_nodes_outputs_are_recorded_as_latched_and_inputs_are_not(tmp_path):
    with Reader(bag_of(tmp_path / "bag", [*features(1), History(stamp_ns=START_NS)])) as reader:
        offered = {c.topic: c.ext.offered_qos_profiles for c in reader.connections}
    assert [qos.durability.name for qos in offered["/observed_activities"]] == ["TRANSIENT_LOCAL"]
    assert not offered["/frame_features"]


def test_messages_still_in_the_write_ahead_log_are_read(tmp_path):
    file = storage_file(foreign_bag(tmp_path / "live", features(3)))
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        last = features(4)[-1]
        database.execute(
            "INSERT INTO messages VALUES (4, 1, ?, ?)", (last.stamp_ns, serialize(last))
        )
        database.commit()
        shutil.copytree(file.parent, tmp_path / "crashed")
    assert numbers(Bag(tmp_path / "crashed")) == [0, 1, 2, 3]


def test_split_files_are_read_in_the_order_of_their_numbers_and_a_lost_one_is_named(tmp_path):
    (bag := tmp_path / "bag").mkdir()
    for value in features(12):
        number = int(value.vector[0])
        storage_file(foreign_bag(tmp_path / f"{number}", [value])).rename(bag / f"bag_{number}.db3")
    assert numbers(Bag(bag)) == list(range(12))
    listed = [f"bag/bag_{number}.db3" for number in range(13)]
    (bag / "metadata.yaml").write_text(
        f"rosbag2_bagfile_information: {{relative_file_paths: {listed}}}"
    )
    assert "bag_12.db3 is missing" in Bag(bag).damage[0]


@pytest.mark.parametrize("name", ["junk.mcap", "junk.db3", "junk.db3.zstd", "junk.bag", "junk.txt"])
@pytest.mark.parametrize("content", [b"", b"no bag at all, though long enough " * 9])
def test_a_file_that_is_no_bag_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        Bag(tmp_path / name)


def test_every_public_bag_gives_its_true_count(real_data):
    counts = {
        "bag_with_topics_and_service_events": 10,
        "cdr_test": 7,
        "convert_a": 150,
        "empty_bag": 0,
        "images.bag": 3,
        "multiple_files": 3177,
        "talker": 20,
        "wbag": 6074,
    }
    folders = [*real_data.glob("bags/rosbag2/*/*"), *real_data.glob("bags/*/*.bag")]
    assert len(folders) == 14
    for folder in folders:
        assert sum(1 for _ in Bag(folder).messages()) == counts[folder.name], folder


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_memory_does_not_grow_with_the_bag(tmp_path, storage):
    def peak_bytes(count):
        bag = Bag(foreign_bag(tmp_path / f"{count}", features(count, size=16384), storage))
        tracemalloc.start()
        assert sum(1 for _ in in_stamp_order(bag, FEATURES)) == count
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(500) < 1.5 * peak_bytes(50)


JPEG = replace(grey(0, 0), encoding=COMPRESSED)


@pytest.mark.parametrize(
    ("present", "remap", "chosen"),
    [
        (["cam"], [], "/cam"),
        (["cam", "camera__image_raw"], [], "/camera/image_raw"),
        (["cam", "alice__camera__image_raw"], [], "/alice/camera/image_raw"),
        (["rgb", "depth__image"], [], "/rgb"),
        (["rgb", "rgb__compressed"], [], "/rgb"),
        (["cam", "camera__image_raw"], [("cam", "/camera/image_raw")], "/cam"),
        (["rgb", "rgb__compressed"], [("/rgb/compressed", "camera/image_raw")], "/rgb/compressed"),
        (["a__camera__image_raw", "b__camera__image_raw"], [("/b", "/")], "/b/camera/image_raw"),
    ],
)
def test_the_camera_is_found_by_remapping_name_or_type(tmp_path, present, remap, chosen):
    by_topic = {name: [JPEG if "compressed" in name else grey(0, 0)] for name in present}
    assert list(Bag(bag_of(tmp_path / "bag", **by_topic), remap).matched(CAMERA)) == [chosen]


@pytest.mark.parametrize(
    ("remap", "message"),
    [
        ([], "/left and /right could each be camera/image_raw: .* --remap /left:=camera/image_raw"),
        ([("/lefft", "camera/image_raw")], "did you mean '/left'"),
        ([("camera/image_raw", "/left")], "did you mean /left:=camera/image_raw"),
        ([("/left", "frame_features")], "/left carries sensor_msgs/msg/Image"),
    ],
)
def test_a_doubtful_match_is_refused_with_the_remedy(tmp_path, remap, message):
    path = bag_of(tmp_path / "bag", left=[grey(0, 0)], right=[grey(0, 0)])
    with pytest.raises(InputError, match=message):
        Bag(path, remap).matched(CAMERA)


def received_in_turn(path, stamps_s):
    with write_bag(path) as bag:
        for value, stamp_s in zip(features(len(stamps_s)), stamps_s, strict=True):
            bag.write(replace(value, stamp_ns=to_ns(stamp_s)), value.stamp_ns)
    return Bag(path)


@pytest.mark.parametrize(
    ("stamps_s", "expected_s"),
    [
        ([500.2, 500.1, 500.3, 500.3, 0, 500.4], [500.1, 500.2, 500.3, 500.4]),
        ([0, 0, 0], [1000, 1000.1, 1000.2]),
        ([0, 1, 2], [0, 1, 2]),
        ([0, 501, 502], [501, 502]),
    ],
    ids=["untidy", "never stamped", "a simulator's clock", "a first stamp left unset"],
)
def test_a_stream_has_rising_stamps(tmp_path, stamps_s, expected_s):
    found = in_stamp_order(received_in_turn(tmp_path / "bag", stamps_s), FEATURES)
    assert [value.stamp_ns for value in found] == [to_ns(s) for s in expected_s]


def test_a_stream_whose_clock_starts_again_is_refused(tmp_path):
    bag = received_in_turn(tmp_path / "bag", [*range(100, 130), *range(100, 130)])
    with pytest.raises(InputError, match="jump back"):
        list(in_stamp_order(bag, FEATURES))


def test_a_faulty_message_is_dropped_and_named(tmp_path, caplog):
    with write_bag(tmp_path / "bag") as bag:
        for number, value in enumerate(features(3)):
            data = serialize(value)[: 14 if number == 1 else None]
            bag.write_raw("frame_features", topics.FRAME_FEATURES.type, value.stamp_ns, data)
    assert [v.vector[0] for v in in_stamp_order(Bag(tmp_path / "bag"), FEATURES)] == [0, 2]
    assert "dropped 1 faulty" in caplog.text


def test_time_0_is_the_first_image_even_if_features_came_earlier(tmp_path):
    assert time_zero_ns(
        Bag(bag_of(tmp_path / "a", [*features(9), grey(0.5, 0)]))
    ) == START_NS + to_ns(0.5)
    assert time_zero_ns(Bag(bag_of(tmp_path / "b", features(9)))) == START_NS


def test_a_recording_survives_a_bag_that_the_mcap_library_opens(tmp_path):
    run = simulate(0, size=(32, 24), camera_hz=1, tracks_hz=2, feature_size=8)
    count = write_recording(run, tmp_path / "run")
    with (tmp_path / "run" / "run.mcap").open("rb") as stream:
        reader = make_reader(stream, validate_crcs=True)
        assert sum(1 for _ in reader.iter_messages()) == count
        schemas = {schema.name: schema.data for schema in reader.get_summary().schemas.values()}
    assert b"MSG: anticipation_ros/Segment" in schemas[topics.LABELS.type]

    back = pickle.loads(pickle.dumps(open_recording(tmp_path / "run", None)))
    assert (back.person, back.origin_ns) == (run.person, run.origin_ns)
    assert back.affordances.keys() == run.affordances.keys()
    assert [s.end_s for s in back.activities] == pytest.approx([s.end_s for s in run.activities])
    for stream in ("images", "features", "scenes"):
        ours, theirs = ([v.stamp_ns for v in getattr(r, stream)()] for r in (back, run))
        assert ours == theirs
    assert [s.objects.ids for s in back.scenes()] == [s.objects.ids for s in run.scenes()]


def test_labels_alone_are_written_as_events_too(tmp_path):
    steps = (
        Segment("cut", 0, 2),
        Segment("idle", 2, 1),
        Segment("stir", 3, 2),
        Segment("eat", 5, 2),
    )
    write_recording(Recording("a", activities=steps, finished=False), tmp_path / "a")
    events = [message.value() for message in Bag(tmp_path / "a").messages([topics.EVENTS])]
    started, done = EventKind.STARTED, EventKind.DONE
    assert [e[1:] for e in events] == [
        (started, "cut"),
        (done, "cut"),
        (started, "stir"),
        (started, "eat"),
    ]


def test_an_interrupted_write_leaves_the_old_bag_and_force_spares_other_files(tmp_path):
    path = bag_of(tmp_path / "bag", features(3))
    with pytest.raises(KeyboardInterrupt), write_bag(path, replace=True) as bag:
        bag.write(features(1)[0])
        raise KeyboardInterrupt
    assert (numbers(Bag(path)), list(tmp_path.iterdir())) == ([0, 1, 2], [path])
    with pytest.raises(InputError, match="--force"), write_bag(path):
        pass
    (path / "labels.csv").touch()
    with pytest.raises(InputError, match="no part of a bag"), write_bag(path, replace=True):
        pass
