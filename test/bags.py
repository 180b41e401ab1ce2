"""Small bags and videos for the tests."""

from fractions import Fraction

import av
import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.observations import COMPRESSED, Features, Image
from anticipation_ros.io.bags import write_bag
from anticipation_ros.io.bags.cdr import serialize, typestore
from anticipation_ros.io.messages import type_of

START_NS = to_ns(1000)


def features(count, rate_hz=10, size=4, start_ns=START_NS):
    """Each vector opens with its own number. The rest is noise, which does not compress."""
    vectors = np.random.default_rng(0).random((count, size))
    vectors[:, 0] = range(count)
    return [Features(start_ns + to_ns(i / rate_hz), v) for i, v in enumerate(vectors)]


def grey(time_s, level, shape=(24, 32), start_ns=START_NS):
    return Image.from_rgb(start_ns + to_ns(time_s), np.full((*shape, 3), level, np.uint8))


def bag_of(path, values=(), delay_s=0.0, **by_topic):
    """Write values on our topics, and lists of them on others; `__` in a name stands for `/`."""
    with write_bag(path) as bag:
        for topic, some in {None: values, **by_topic}.items():
            for value in some:
                received_ns = value.stamp_ns + to_ns(delay_s) if delay_s else None
                bag.write(value, received_ns, topic and topic.replace("__", "/"))
    return path


def foreign_bag(path, values, storage="SQLITE3", compression="NONE"):
    """Write one topic in a form of storage that we don't write ourselves."""
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/input", type_of(values[0]), typestore=typestore())
        for value in values:
            writer.write(connection, value.stamp_ns, serialize(value))
    return path


def video_of(path, levels, fps=10, codec="mpeg4"):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, fps, width=32, height=24)
        for level in levels:
            frame = av.VideoFrame.from_ndarray(np.full((24, 32, 3), level, np.uint8), "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def packets_of(levels, codec="h264", rate_hz=10, start_ns=START_NS, b_frames=0, key_every=50):
    """Grey frames as a camera's packets of video, in the order sent and stamped when shown."""
    settings = f"bframes={b_frames}:b-adapt=0:keyint={key_every}:scenecut=0:qp=5"
    name, options = {
        "h264": ("libx264", {"x264-params": settings}),
        "hevc": ("libx265", {"x265-params": f"{settings}:log-level=none:pools=none"}),
        "vp8": ("libvpx", {"crf": "10", "b": "1M"}),
        "vp9": ("libvpx-vp9", {"crf": "10", "b": "1M"}),
        "av1": ("libsvtav1", {"crf": "5"}),
    }[codec]
    encoder = av.CodecContext.create(name, "w")
    encoder.width, encoder.height, encoder.pix_fmt = 64, 64, "yuv420p"
    encoder.time_base, encoder.options = Fraction(1, rate_hz), options
    packets = []
    for number, level in enumerate(levels):
        frame = av.VideoFrame.from_ndarray(np.full((64, 64, 3), level, np.uint8), "rgb24")
        frame.pts = number
        packets += encoder.encode(frame)
    return [
        Image(
            start_ns + to_ns(p.pts / rate_hz),
            COMPRESSED,
            np.frombuffer(bytes(p), np.uint8),
            codec=codec,
        )
        for p in packets + encoder.encode()
    ]
