import io

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import COMPRESSED, Image
from anticipation_ros.models.segmenter.images import PICTURE_SIZE, decode_image, picture_of

COLOUR = (200, 90, 30)
RGB = np.full((12, 16, 3), COLOUR, np.uint8)
Y, U, V = 116, 85, 181  # COLOUR by BT.601, in studio range.


def raw(encoding, pixels, padding=0, big=False):
    height, width = pixels.shape[:2]
    rows = np.ascontiguousarray(pixels).reshape(height, -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    return Image(0, encoding, rows.ravel(), width, height, rows.shape[1], big)


def bayer(pattern):
    return np.tile(np.reshape([COLOUR["rgb".index(c)] for c in pattern], (2, 2)), (6, 8)).astype(
        "u1"
    )


def packed(four):
    return np.tile(np.array(four, np.uint8), (12, 8)).reshape(12, 16, 2)


def compressed(pixels, kind):
    file = io.BytesIO()
    PIL.Image.fromarray(pixels).save(file, kind)
    return Image(0, COMPRESSED, np.frombuffer(file.getvalue(), np.uint8))


OPAQUE = np.full((12, 16), 255, np.uint8)
ENCODED = {
    "rgb8": RGB,
    "bgr8": RGB[..., ::-1],
    "rgba8": np.dstack([RGB, OPAQUE]),
    "bgra8": np.dstack([RGB[..., ::-1], OPAQUE]),
    "rgb16": RGB.astype("<u2") << 8,
    "yuv422": packed([U, Y, V, Y]),
    "yuv422_yuy2": packed([Y, U, Y, V]),
    "bayer_rggb16": bayer("rggb").astype("<u2") << 8,
    **{f"bayer_{pattern}8": bayer(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
}


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("encoding", ENCODED)
def test_every_colour_encoding_gives_the_same_pixels(encoding, padding):
    np.testing.assert_allclose(decode_image(raw(encoding, ENCODED[encoding], padding)), RGB, atol=3)


@pytest.mark.parametrize(
    "image",
    [
        raw("mono8", np.full((12, 16), 77, np.uint8)),
        raw("mono16", np.full((12, 16), 77 * 256 + 5, "<u2"), padding=3),
        raw("mono16", np.full((12, 16), 77 * 256 + 5, ">u2"), big=True),
        compressed(np.full((12, 16), 77 * 256 + 5, np.uint16), "PNG"),
        compressed(np.full((12, 16), 77, np.uint8), "JPEG"),
    ],
)
def test_grey_images_keep_their_brightness(image):
    np.testing.assert_array_equal(decode_image(image), np.full((12, 16, 3), 77))


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_compressed_images_keep_their_colour(kind):
    np.testing.assert_allclose(decode_image(compressed(RGB, kind)), RGB, atol=3)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_half_a_compressed_image_is_refused(kind):
    data = compressed(
        np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype="u1"), kind
    ).data
    with pytest.raises(InputError, match="truncated"):
        decode_image(Image(0, COMPRESSED, data[: len(data) // 2]))


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (Image(0, "rgb8", RGB.ravel()[:-1], 16, 12, 48), "truncated"),
        (Image(0, "rgb8", RGB.ravel(), 16, 12, 47), "step"),
        (Image(0, "32FC1", RGB.ravel(), 12, 12, 48), "'32FC1' is not supported"),
        (Image(0, "rgb8", RGB.ravel(), 0, 0, 0), "pixels"),
        (Image(0, "rgb8", RGB.ravel(), 10**5, 10**5, 3 * 10**5), "pixels"),
        (Image(0, "yuv422", RGB.ravel(), 15, 12, 48), "even width"),
        (compressed(RGB, "BMP"), "neither JPEG nor PNG"),
    ],
)
def test_a_faulty_image_is_refused_with_its_cause(image, cause):
    with pytest.raises(InputError, match=cause):
        decode_image(image)


@given(
    st.sampled_from([*ENCODED, "mono8"]), st.integers(1, 5), st.integers(1, 5), st.integers(0, 40)
)
def test_any_small_image_gives_a_picture_or_an_input_error(encoding, width, height, step):
    try:
        picture = picture_of(Image(0, encoding, np.ones(150, np.uint8), width, height, step))
    except InputError:
        return
    assert picture.shape == (*PICTURE_SIZE[::-1], 3)


@pytest.mark.parametrize("shape", [(1, 1), (480, 640), (1081, 1921), (2000, 3)])
def test_any_size_becomes_the_same_picture(shape):
    picture = picture_of(Image.from_rgb(0, np.full((*shape, 3), COLOUR, np.uint8)))
    np.testing.assert_array_equal(picture, np.full((*PICTURE_SIZE[::-1], 3), COLOUR))
