"""Records a network's kernels once, since launching them takes a GPU longer than one frame does."""

from __future__ import annotations

from collections.abc import Callable
from threading import Lock

import torch

type Work = Callable[..., tuple[torch.Tensor, ...]]

_WARM_UP_PASSES = 3


@torch.inference_mode()
def captured(work: Work, *examples: torch.Tensor) -> Work:
    """Return `work` as a CUDA graph, for tensors of the examples' shapes, on any device."""
    slots = [example.cuda().clone() for example in examples]
    # PyTorch asks for the passes before a capture to run on a side stream.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(_WARM_UP_PASSES):
            work(*slots)
    torch.cuda.current_stream().wait_stream(stream)
    graph, lock = torch.cuda.CUDAGraph(), Lock()
    # Other nodes' threads may be using the GPU meanwhile.
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        results = work(*slots)

    @torch.inference_mode()
    def replay(*tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        with lock:
            for slot, tensor in zip(slots, tensors, strict=True):
                slot.copy_(tensor)
            graph.replay()
            return tuple(result.clone() for result in results)

    return replay
