"""How many threads the numerical libraries use."""

import os


def default_to_one_thread() -> None:
    """Call before NumPy is imported. The user's own environment wins.

    The models are small, and a pool whose threads wait for each other on a busy machine runs them
    tens of times slower. Unlike torch.set_num_threads, this reaches worker threads and children.
    """
    for pool in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{pool}_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
