"""Messages, data sets, videos, bags and model folders, to and from values."""
