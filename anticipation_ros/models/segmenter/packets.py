"""A camera that sends video, such as H.264, one packet a message."""

from __future__ import annotations

import heapq
import re
from typing import TYPE_CHECKING, cast

import numpy as np

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.limits import MAX_PIXELS
from anticipation_ros.core.observations import Image

if TYPE_CHECKING:
    from av import Packet, VideoCodecContext

_MOST_PENDING = 64  # H.264 and H.265 hold back at most 16 frames.
# FFmpeg's own AV1 decoder needs a GPU.
_DECODERS = {"av1": "libdav1d"}
# The start of a NAL unit that holds a part of a picture, by its type in Table 7-1 of each standard.
_SLICE = {
    "h264": re.compile(rb"\x00\x00\x01[\x01-\x05\x21-\x25\x41-\x45\x61-\x65]"),
    "hevc": re.compile(rb"\x00\x00\x01[\x00-\x3f]"),
}


class PacketDecoder:
    """A frame builds on those before it, so this must be given every packet, in the order sent."""

    def __init__(self, codec: str) -> None:
        import av

        self.codec = codec
        try:
            context = av.CodecContext.create(_DECODERS.get(codec, codec), "r")
        except ValueError:
            raise InputError(f"this build of PyAV has no decoder for {codec}") from None
        self._context = cast("VideoCodecContext", context)
        self._context.options = {"max_pixels": str(MAX_PIXELS)}
        if codec == "av1":  # Its decoder would hold frames back, to work on several at once.
            self._context.options["max_frame_delay"] = "1"
        self._pending_ns: list[int] = []
        self._settings = b""
        self._started = False

    def decode(self, image: Image) -> list[Image]:
        """Return the frames that a packet completes: usually its own."""
        import av

        data = image.data.tobytes()
        if not data:  # FFmpeg would take it for the end of the stream.
            raise InputError(f"a packet of {self.codec} video is empty")
        if self.codec in _SLICE and not _SLICE[self.codec].search(data):
            if b"\x00\x00\x01" not in data[:4]:
                raise InputError(f"a packet of {self.codec} video has no start code of Annex B")
            # Some encoders send their parameter sets alone, ahead of the key frame.
            self._settings = self._settings[-4096:] + data
            return []
        packet, self._settings = av.Packet(self._settings + data), b""
        packet.pts = image.stamp_ns
        heapq.heappush(self._pending_ns, image.stamp_ns)
        if len(self._pending_ns) > _MOST_PENDING:
            self._pending_ns = [image.stamp_ns]
        return self._frames(packet)

    def finish(self) -> list[Image]:
        """Return the frames that are still held back when the stream ends."""
        return self._frames(None) if self._pending_ns else []

    def _frames(self, packet: Packet | None) -> list[Image]:
        import av

        try:
            frames = self._context.decode(packet)
        except av.FFmpegError as error:
            cause = error.strerror if self._started else "no key frame has come yet"
            raise InputError(f"a packet of {self.codec} video cannot be decoded: {cause}") from None
        images = []
        for frame in frames:
            self._started = True
            # Packets of reordered frames are stamped when shown by some encoders, and when sent by
            # others. Either way, the next frame to show has the earliest stamp that is left.
            stamp_ns = frame.pts or 0
            if frame.key_frame or not self._context.has_b_frames:
                self._pending_ns = sorted(ns for ns in self._pending_ns if ns > stamp_ns)
            elif self._pending_ns:
                stamp_ns = heapq.heappop(self._pending_ns)
            rgb = np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
            images.append(Image.from_rgb(stamp_ns, rgb))
        return images
