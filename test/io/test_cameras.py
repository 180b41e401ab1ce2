import struct
from dataclasses import replace

import numpy as np
import pytest
from bags import START_NS, bag_of, features, grey, packets_of, video_of
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.cli.main import main
from anticipation_ros.core.clock import NS_PER_S, to_ns, to_s
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Image
from anticipation_ros.evaluation.arrivals import arrivals
from anticipation_ros.io.bags import CAMERA, Bag, write_bag
from anticipation_ros.io.camera import Camera, Restamper
from anticipation_ros.io.sources import open_recording
from anticipation_ros.io.video import read_video
from anticipation_ros.models.segmenter.images import decode_image

LEVELS = list(range(20, 220, 10))


def received(path, images, rate_hz=10):
    with write_bag(path) as bag:
        for number, image in enumerate(images):
            bag.write(image, START_NS + to_ns(number / rate_hz + 0.01))
    return path


def assert_shows(frames, numbers):
    frames = list(frames)
    assert [f.stamp_ns for f in frames] == [START_NS + to_ns(n / 10) for n in numbers]
    assert [decode_image(f).mean() for f in frames] == pytest.approx(
        [LEVELS[n] for n in numbers], abs=3
    )


def planar(encoding, step):
    """8x4 pixels, whose left half is BT.601's red and whose right half is its blue."""
    across, down = {"nv16": (2, 1), "nv24": (1, 1), "nv42": (1, 1)}.get(encoding, (2, 2))
    luma = np.zeros((4, step), np.uint8)
    luma[:, :4], luma[:, 4:8] = 81, 41
    pairs = np.zeros((4 // down, step // across, 2), np.uint8)
    pairs[:, : 4 // across], pairs[:, 4 // across : 8 // across] = (90, 240), (240, 110)
    pairs = pairs[..., ::-1] if encoding in ("nv21", "nv42") else pairs
    return Image(0, encoding, np.concatenate([luma.ravel(), pairs.ravel()]), 8, 4, step)


@pytest.mark.parametrize("step", [8, 12], ids=["packed", "padded"])
@pytest.mark.parametrize("encoding", ["nv12", "nv21", "nv16", "nv24", "nv42"])
def test_planar_images_keep_their_colours(encoding, step):
    rgb = decode_image(planar(encoding, step)).astype(int)
    assert abs(rgb[:, 0] - (255, 0, 0)).max() < 5
    assert abs(rgb[:, 7] - (0, 0, 255)).max() < 5


def test_a_planar_image_is_judged_by_its_size_and_not_by_its_step_alone():
    image = planar("nv21", 8)
    assert np.array_equal(decode_image(replace(image, step=12)), decode_image(image))
    for data in (image.data[:40], np.tile(image.data, 2)):
        with pytest.raises(InputError, match="needs 48 bytes"):
            decode_image(replace(image, data=data))


@pytest.mark.parametrize(
    ("codec", "b_frames"),
    [("h264", 0), ("h264", 2), ("hevc", 0), ("hevc", 2), ("vp8", 0), ("vp9", 0), ("av1", 0)],
)
def test_video_in_a_bag_gives_every_frame_at_its_time(tmp_path, codec, b_frames):
    path = received(tmp_path / "a", packets_of(LEVELS, codec, b_frames=b_frames))
    assert_shows(open_recording(path, None).images(), range(20))


def test_reordered_video_that_is_stamped_when_sent_is_shown_in_order(tmp_path):
    packets = packets_of(LEVELS, b_frames=2, key_every=8)
    sent = [replace(p, stamp_ns=START_NS + to_ns(n / 10)) for n, p in enumerate(packets)]
    assert_shows(open_recording(received(tmp_path / "a", sent), None).images(), range(20))


def test_video_that_is_joined_late_starts_at_its_next_key_frame(tmp_path, caplog):
    path = received(tmp_path / "a", packets_of(LEVELS, key_every=8)[3:])
    recording = open_recording(path, None)
    assert recording.origin_ns == START_NS + to_ns(0.8)
    assert_shows(recording.images(), range(8, 20))
    assert "no key frame has come yet" in caplog.text


def test_parameter_sets_may_come_in_a_message_of_their_own():
    first, second = packets_of(LEVELS[:2])
    cut = first.data.tobytes().index(b"\x00\x00\x01\x65")
    parts = replace(first, data=first.data[:cut]), replace(first, data=first.data[cut:]), second
    camera = Camera()
    assert_shows([f for part in parts for f in camera.frames(part, part.stamp_ns)], [0, 1])


@pytest.mark.parametrize("data", [b"", b"no video", b"\x00\x00\x01\x65junk"])
def test_a_bad_packet_is_refused_and_the_video_goes_on(data):
    camera, (first, second) = Camera(), packets_of(LEVELS[:2])
    with pytest.raises(InputError, match="a packet of h264 video"):
        camera.frames(replace(first, data=np.frombuffer(data, np.uint8)), START_NS)
    assert_shows(camera.frames(first, START_NS) + camera.frames(second, START_NS), [0, 1])


def test_the_commands_read_video_in_a_bag(tmp_path, capsys):
    path = received(tmp_path / "a", packets_of(LEVELS))
    assert_shows((image for _, image in arrivals(Bag(path), CAMERA, [])), range(20))
    (tmp_path / "labels.csv").write_text("a,0,1.5,stir\n")
    assert main(["check", str(path)]) == main(["export", str(path)]) == 0
    said = capsys.readouterr().out
    assert "2.0 s" in said and "Warning" not in said
    assert main(["convert", str(tmp_path), "a", "--out", str(tmp_path / "b")]) == 0
    assert "/camera/image_raw/compressed" in capsys.readouterr().out
    assert_shows(open_recording(tmp_path / "b", None).images(), range(20))


ROUNDINGS = {
    "seconds rounded, nanoseconds kept": lambda ns: ns + NS_PER_S * (ns % NS_PER_S >= NS_PER_S / 2),
    "cut to seconds": lambda ns: ns - ns % NS_PER_S,
}


@pytest.mark.parametrize("phase_s", [0, 0.7])
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_a_bag_with_rounded_stamps_loses_no_frame_and_says_so(tmp_path, caplog, rounding, phase_s):
    true_ns = [START_NS + to_ns(phase_s + n / 10) for n in range(90)]
    with write_bag(tmp_path / "a") as bag:
        for ns in true_ns:
            bag.write(replace(grey(0, 0), stamp_ns=ROUNDINGS[rounding](ns)), ns + to_ns(0.02))
    recording, notes = open_recording(tmp_path / "a", None), []
    assert [image.stamp_ns for image in recording.images()] == true_ns
    assert [image.stamp_ns for _, image in arrivals(Bag(tmp_path / "a"), CAMERA, notes)] == true_ns
    assert recording.origin_ns == true_ns[0]
    assert "time received" in caplog.text and "time received" in notes[0]


@given(st.sampled_from(list(ROUNDINGS)), st.integers(0, 999), st.integers(5, 60))
def test_live_rounded_stamps_rise_and_are_right_within_seconds(rounding, phase_ms, rate_hz):
    true_ns = START_NS + phase_ms * 10**6 + np.arange(12 * rate_hz) * NS_PER_S // rate_hz
    restamper = Restamper()
    given_ns = [restamper.stamp(ROUNDINGS[rounding](ns), ns + 10**7) for ns in true_ns.tolist()]
    assert (np.diff(given_ns[3 * rate_hz :]) > 0).all()
    assert to_s(abs(given_ns - true_ns)[4 * rate_hz :].max()) < 1 / rate_hz + 0.011


@pytest.mark.parametrize(
    "stamps_s",
    [
        [n / 30 + (0.04 if n % 2 else 0) for n in range(200)],
        [min(n, 30) / 30 for n in range(200)],
        [n % 100 / 30 for n in range(200)],
        [n / 3 for n in range(200)],
    ],
    ids=["overtaking", "frozen", "a bag that loops", "a fast clock"],
)
def test_other_faults_of_stamps_are_not_hidden(stamps_s):
    restamper, stamps_ns = Restamper(), [START_NS + to_ns(s) for s in stamps_s]
    given_ns = [restamper.stamp(ns, START_NS + to_ns(n / 30)) for n, ns in enumerate(stamps_ns)]
    assert given_ns == stamps_ns


def test_messages_that_are_dropped_for_their_stamps_are_counted(tmp_path, caplog):
    assert len(list(open_recording(bag_of(tmp_path / "a", features(3) * 2), None).features())) == 3
    assert "dropped 3 messages" in caplog.text


# An MP4 matrix's a, b, c and d, and where they put the top left pixel and its right neighbour.
MATRICES = {
    (1, 0, 0, 1): [(0, 0), (0, 1)],
    (-1, 0, 0, 1): [(0, 2), (0, 1)],
    (1, 0, 0, -1): [(1, 0), (1, 1)],
    (-1, 0, 0, -1): [(1, 2), (1, 1)],
    (0, 1, -1, 0): [(0, 1), (1, 1)],
    (0, -1, 1, 0): [(2, 0), (1, 0)],
    (0, 1, 1, 0): [(0, 0), (1, 0)],
    (0, -1, -1, 0): [(2, 1), (1, 1)],
}


@pytest.mark.parametrize("matrix", MATRICES)
def test_a_video_is_turned_and_mirrored_as_its_matrix_says(tmp_path, matrix):
    blocks = np.array([[250, 120, 0], [0, 0, 0]], np.uint8)
    path = video_of(tmp_path / "a.mp4", [blocks.repeat(12, 0).repeat(11, 1)[:, :32, None]] * 2)
    content = bytearray(path.read_bytes())
    a, b, c, d = (65536 * number for number in matrix)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(content)
    rgb = decode_image(list(read_video(path))[-1])
    shown = rgb[5::11, 5::11, 0]
    assert [shown[place] for place in MATRICES[matrix]] == pytest.approx([250, 120], abs=20)
