# The generated `msg` package may be installed in another folder than the source.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)
