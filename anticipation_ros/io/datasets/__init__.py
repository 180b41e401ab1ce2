"""DATA: a label table, labelled bags, a folder in the field's layout, or CAD-120."""

from anticipation_ros.io.datasets.loading import Dataset, decoded, load_dataset

__all__ = ["Dataset", "decoded", "load_dataset"]
