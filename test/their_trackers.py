"""Scenes as yolo_ros, ROS4HRI, Isaac ROS and DepthAI publish them, as nested dictionaries."""

import dataclasses

import numpy as np
from rosbags.interfaces import Nodetype

from anticipation_ros.io import adapters
from anticipation_ros.io.bags import write_bag
from anticipation_ros.io.bags.cdr import typestore
from anticipation_ros.io.tracker_settings import SKELETON_KEYPOINTS

WIDTH, HEIGHT, FOCAL = 640, 480, 500.0
_THEIRS = {"head": "nose", "left_hand": "left_wrist", "right_hand": "right_wrist"}


def header(stamp_ns):
    return {"stamp": {"sec": stamp_ns // 10**9, "nanosec": stamp_ns % 10**9}, "frame_id": "camera"}


def _joints(human):
    rows = zip(human.names, human.positions.tolist(), human.seen, strict=True)
    return {_THEIRS.get(name, name): point for name, point, seen in rows if seen}


def _boxes(objects):
    return zip(objects.categories, objects.centers.tolist(), objects.sizes.tolist(), strict=True)


def _xy(values):
    return dict(zip("xyz", map(float, values), strict=False))


def camera_info(stamp_ns):
    k = np.array([FOCAL, 0, WIDTH / 2, 0, FOCAL, HEIGHT / 2, 0, 0, 1])
    return {"header": header(stamp_ns), "width": WIDTH, "height": HEIGHT, "k": k}


def yolo(stamp_ns, people=None, objects=None):
    """Unsure keypoints are left out, and the others count from 1."""
    detections = []
    for name, human in (people or {}).items():
        points = [
            {"id": adapters.COCO_KEYPOINTS.index(joint) + 1, "point": _xy(point), "score": 0.9}
            for joint, point in _joints(human).items()
        ]
        detections.append({"class_name": "person", "id": name, "keypoints": {"data": points}})
    for category, center, size in _boxes(objects) if objects else ():
        box = {"center": {"position": _xy(center)}, "size": _xy(size)}
        detections.append({"class_id": 41, "class_name": category, "score": 0.8, "bbox": box})
    return {"header": header(stamp_ns), "detections": detections}


def skeleton(human):
    """Every joint has a place, and those that are only guessed have a tiny confidence."""
    joints = _joints(human)
    points = [
        {"x": joints[name][0] / WIDTH, "y": joints[name][1] / HEIGHT, "c": 0.99}
        if name in joints
        else {"x": 0.5, "y": 1.4, "c": 0.002}
        for name in SKELETON_KEYPOINTS
    ]
    return {"header": header(human.stamp_ns), "skeleton": points}


def numbered(objects, classes, scale, shift, *, as_id=False, depth=None):
    """Boxes in a network's pixels, the person's first. `depth` makes them DepthAI's 3-D."""
    detections = []
    for category, center, size in [("person", (320, 200), (200, 400)), *_boxes(objects)]:
        number = str(classes.index(category))
        result = {"hypothesis": {"class_id": number, "score": 0.8}}
        box = {"center": {"position": _xy(np.multiply(center, scale) + shift)}}
        width, height = np.multiply(size, scale).tolist()
        if depth is None:
            box |= {"size_x": width, "size_y": height}
        else:
            box["size"] = _xy((width, height, 0.01))
            place = np.subtract(center, (WIDTH / 2, HEIGHT / 2)) * depth / FOCAL
            result["pose"] = {"pose": {"position": _xy((*place, depth))}}
        detections.append({"id": number if as_id else "", "results": [result], "bbox": box})
    return {"header": header(objects.stamp_ns), "detections": detections}


def built(type_name, fields):
    """A message of the bags' type store. What is not given is zero or empty."""
    store, values = typestore(), {}
    for name, (node, detail) in store.fielddefs[type_name][1]:
        if node == Nodetype.NAME:
            values[name] = built(detail, fields.get(name, {}))
        elif node == Nodetype.BASE:
            values[name] = fields.get(name, "" if detail[0] == "string" else 0)
        elif (item := detail[0])[0] == Nodetype.NAME:
            values[name] = [built(item[1], each) for each in fields.get(name, ())]
        else:
            empty = [] if item[1][0] == "string" else np.zeros(detail[1], item[1][0])
            values[name] = fields.get(name, empty)
    return store.types[type_name](**values)


def serialized(type_name, fields):
    return bytes(typestore().serialize_cdr(built(type_name, fields), type_name))


def bag_from(path, messages):
    """Each message is a topic, a type and fields."""
    with write_bag(path) as bag:
        for topic, type_name, fields in messages:
            stamp = fields["header"]["stamp"]
            received_ns = stamp["sec"] * 10**9 + stamp["nanosec"]
            bag.write_raw(topic.strip("/"), type_name, received_ns, serialized(type_name, fields))
    return path


def classes_of(scenes, person=0):
    names = sorted({name for scene in scenes for name in scene.objects.categories})
    names = [*names, *(f"unused_{index}" for index in range(person))]
    return [*names[:person], "person", *names[person:]]


def ros4hri(scenes, change_at=None):
    """Yield what hri_body_detect publishes: the list of bodies, then each skeleton."""
    for step, (human, _) in enumerate(scenes):
        body = "abcde" if change_at is None or step < change_at else "qwxyz"
        yield "/camera/camera_info", adapters.CAMERA_INFO, camera_info(human.stamp_ns)
        listed = {"header": header(human.stamp_ns), "ids": [body] * human.present}
        yield "/humans/bodies/tracked", adapters.BODIES, listed
        if human.present:
            yield f"/humans/bodies/{body}/skeleton2d", adapters.SKELETON, skeleton(human)


def restamped(scene, stamp_ns):
    return type(scene)(*(dataclasses.replace(track, stamp_ns=stamp_ns) for track in scene))
