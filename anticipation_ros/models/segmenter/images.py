"""The one path from a camera frame, in any encoding, to RGB pixels."""

from __future__ import annotations

import io

import cv2
import numpy as np
import PIL.Image

from anticipation_ros.core.arrays import Pixels
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.limits import MAX_PIXELS
from anticipation_ros.core.observations import COMPRESSED, Image
from anticipation_ros.models.segmenter.packets import PacketDecoder

PICTURE_SIZE = (192, 144)  # Width and height of what every model sees.

# OpenCV names a Bayer pattern from its second row and column, and ROS from the first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2RGB,
    "bggr": cv2.COLOR_BayerRG2RGB,
    "gbrg": cv2.COLOR_BayerGR2RGB,
    "grbg": cv2.COLOR_BayerGB2RGB,
}
_COLOURS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    **{f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()},
}
# Each encoding's channels, bytes per channel and conversion.
_ENCODINGS = {
    **{
        f"{name}{8 * depth}": (channels, depth, code)
        for name, (channels, code) in _COLOURS.items()
        for depth in (1, 2)
    },
    **dict.fromkeys(("yuv422", "uyvy"), (2, 1, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (2, 1, cv2.COLOR_YUV2RGB_YUY2)),
    # What cv_bridge calls OpenCV's own images, when it is not told their encoding.
    "8UC1": (1, 1, cv2.COLOR_GRAY2RGB),
    "8UC3": (3, 1, cv2.COLOR_BGR2RGB),
    "8UC4": (4, 1, cv2.COLOR_BGRA2RGB),
}
# A plane of brightness, then one of pairs of colour samples. Each has the pixels to a pair, across
# and down. The names are those of V4L2 and FFmpeg alike.
_PLANAR = {"nv12": (2, 2), "nv21": (2, 2), "nv16": (2, 1), "nv24": (1, 1), "nv42": (1, 1)}


def decode_image(image: Image) -> Pixels:
    """Return (height, width, 3) RGB pixels, which may be a view of the image's own bytes."""
    if image.codec:
        return _key_frame(image)
    if image.encoding == COMPRESSED:
        return _decompress(image.data)
    return _planar(image) if image.encoding.lower() in _PLANAR else _unpack(image)


def picture_of(image: Image) -> Pixels:
    """Return the whole frame, stretched to PICTURE_SIZE."""
    rgb = decode_image(image)
    width, height = PICTURE_SIZE
    # Bilinear steps of at most two skip no pixel, and are far faster than averaging areas.
    while rgb.shape[1] >= 2 * width and rgb.shape[0] >= 2 * height:
        half = (rgb.shape[1] // 2, rgb.shape[0] // 2)
        rgb = np.asarray(cv2.resize(rgb, half, interpolation=cv2.INTER_LINEAR))
    return np.asarray(cv2.resize(rgb, PICTURE_SIZE, interpolation=cv2.INTER_LINEAR))


def _unpack(image: Image) -> Pixels:
    if image.encoding not in _ENCODINGS:
        raise InputError(f"the image encoding {image.encoding[:40]!r} is not supported")
    channels, depth, conversion = _ENCODINGS[image.encoding]
    width, height, step = image.width, image.height, image.step
    _check_size(width, height)
    what = f"a {width}x{height} {image.encoding} image"
    row_bytes = width * channels * depth
    if step < row_bytes:
        raise InputError(f"{what} needs a step of at least {row_bytes}, not {step}")
    if len(image.data) < height * step:
        raise InputError(f"{what} is truncated: it has {len(image.data)} of {height * step} bytes")
    if channels == 2 and width % 2:
        raise InputError(f"{what} must have an even width")
    rows = image.data[: height * step].reshape(height, step)[:, :row_bytes]
    if depth == 2:
        rows = rows[:, 0::2] if image.is_bigendian else rows[:, 1::2]  # The high bytes.
    pixels = np.ascontiguousarray(rows).reshape(height, width, channels)
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion))


def _planar(image: Image) -> Pixels:
    import av

    width, height, size = image.width, image.height, len(image.data)
    _check_size(width, height)
    what = f"a {width}x{height} {image.encoding} image"
    across, down = _PLANAR[image.encoding.lower()]
    if width % across or height % down:
        raise InputError(f"{what} must have even sides")
    rows = height + height // down * 2 // across
    # Drivers disagree on whether `step` covers the colour too. With no padding it does not matter.
    step = width if size == width * rows else max(width, image.step)
    if not 0 <= size - step * rows < step:
        raise InputError(f"{what} with a step of {step} needs {step * rows} bytes, not {size}")
    frame = av.VideoFrame(width, height, image.encoding.lower())
    parts = np.split(image.data[: step * rows], [step * height])
    for plane, part, used in zip(frame.planes, parts, (width, 2 * width // across), strict=True):
        padded = np.zeros((plane.height, plane.line_size), np.uint8)
        padded[:, :used] = part.reshape(plane.height, -1)[:, :used]
        plane.update(padded.tobytes())
    return np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)


def _key_frame(image: Image) -> Pixels:
    """Only a key frame can be decoded alone. `io.camera` decodes whole streams."""
    decoder = PacketDecoder(image.codec)
    for frame in decoder.decode(image) or decoder.finish():
        return _unpack(frame)
    raise InputError(f"a packet of {image.codec} video is no key frame")


def _decompress(data: Pixels) -> Pixels:
    # Pillow, since OpenCV cannot tell the size before decoding, and may pad a truncated JPEG.
    try:
        with PIL.Image.open(io.BytesIO(data.tobytes()), formats=("JPEG", "PNG")) as file:
            _check_size(*file.size)
            file.load()  # Old NumPy would swallow the error of a truncated file.
            if file.mode.startswith("I"):  # 16-bit grey, which `convert` would clip.
                return np.repeat((np.asarray(file) >> 8).astype(np.uint8)[..., None], 3, axis=2)
            return np.asarray(file if file.mode == "RGB" else file.convert("RGB"))
    except InputError:
        raise
    except PIL.UnidentifiedImageError:
        raise InputError("a compressed image is neither JPEG nor PNG") from None
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise InputError(f"a compressed image cannot be decoded: {error}") from None


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"an image must have 1 to {MAX_PIXELS} pixels, not {width}x{height}")
