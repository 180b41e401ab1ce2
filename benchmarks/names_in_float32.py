"""What speed costs recognition by name: names_in_float32.py DATA/gtea_steps.

It is `reproduce names`, with SigLIP in float32 on every second frame of the model's 5 Hz.
"""

import sys
from unittest.mock import patch

from anticipation_ros.cli.main import main
from anticipation_ros.models.common.threads import default_to_one_thread

if __name__ == "__main__":
    default_to_one_thread()
    with (
        patch("anticipation_ros.models.segmenter.vision_transformer.has_int8", lambda: False),
        patch("anticipation_ros.models.segmenter.camera._EMBEDDING_PERIOD_S", 1 / 3),
    ):
        sys.exit(main(["reproduce", "names", sys.argv[1], "--only", "day-one", "--device", "cpu"]))
