"""Saves the debug image of one moment in the simulated kitchen, as docs/forecast.png shows it."""

import argparse
from itertools import takewhile

from PIL import Image

from anticipation_ros import api
from anticipation_ros.display.picture import draw
from anticipation_ros.simulation import kitchen

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("out", help="the PNG file to write")
parser.add_argument("--seed", type=int, default=1, help="the simulated task")
parser.add_argument("--at", type=float, default=18.0, help="seconds into the task")
arguments = parser.parse_args()

task, pipeline = kitchen.simulate(arguments.seed), api.load().pipeline(horizon_s=60)
end_ns = task.origin_ns + api.to_ns(arguments.at)
inputs = takewhile(lambda value: value.stamp_ns <= end_ns, kitchen.inputs(task))
newest = {type(output): output for value in inputs for output in pipeline.push(value)}
picture = Image.fromarray(draw(newest[api.History], newest[api.Forecast]))
picture.quantize(256, dither=Image.Dither.NONE).save(arguments.out, optimize=True)
