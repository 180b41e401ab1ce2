"""The debug picture as RViz markers: a board that lies flat around the origin of a frame."""

from __future__ import annotations

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.display.board import CHARACTER_WIDTH, HEIGHT, WIDTH, Box, Text, lay_out
from anticipation_ros.display.summary import Colour

FRAME = "anticipation"  # The fixed frame of config/kitchen.rviz. A static transform can place it.

_METRES_PER_PIXEL = 0.002
_LAYER_M = 1e-4  # Each box lies this far above the last, or they would flicker through each other.
_LIFETIME_S = 5  # The board of a node that has died must not stay on show.


def to_markers(history: History | None, forecast: Forecast) -> MarkerArray:
    shapes = lay_out(history, forecast)
    boxes = [shape for shape in shapes if isinstance(shape, Box)]
    texts = [shape for shape in shapes if isinstance(shape, Text) and shape.text.strip()]
    text_z = (len(boxes) + 50) * _LAYER_M
    markers = [_triangles(boxes), *(_lettering(text, text_z) for text in texts)]
    for number, marker in enumerate(markers):
        marker.ns, marker.id, marker.lifetime = "board", number, Duration(sec=_LIFETIME_S)
    markers.insert(0, Marker(action=Marker.DELETEALL))
    for marker in markers:
        marker.header.frame_id = FRAME  # The stamp stays zero: whichever transform is newest.
    return MarkerArray(markers=markers)


def _triangles(boxes: list[Box]) -> Marker:
    marker = Marker(type=Marker.TRIANGLE_LIST, color=_rgba((255, 255, 255)))
    marker.scale.x = marker.scale.y = marker.scale.z = 1.0
    for layer, box in enumerate(boxes):
        a, b, c, d = (
            _point(x, y, layer * _LAYER_M)
            for y in (box.top, box.bottom)
            for x in (box.left, box.right)
        )
        marker.points.extend((a, c, d, a, d, b))
        marker.colors.extend([_rgba(box.colour)] * 6)
    return marker


def _lettering(text: Text, z: float) -> Marker:
    # RViz takes each byte for a letter, and centres all text.
    letters = text.text.replace("…", "~").encode("ascii", "replace").decode()
    shift = 0 if text.centred else len(letters) * text.size * CHARACTER_WIDTH * 0.45
    marker = Marker(type=Marker.TEXT_VIEW_FACING, text=letters, color=_rgba(text.colour))
    marker.pose.position = _point(text.x + shift, text.y, z)
    marker.scale.z = text.size * _METRES_PER_PIXEL
    marker.scale.x = marker.scale.z * CHARACTER_WIDTH  # The width of a space.
    return marker


def _point(x: float, y: float, z: float) -> Point:
    return Point(x=(x - WIDTH / 2) * _METRES_PER_PIXEL, y=(HEIGHT / 2 - y) * _METRES_PER_PIXEL, z=z)


def _rgba(colour: Colour) -> ColorRGBA:
    red, green, blue = colour
    return ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=1.0)
