"""What a training loss guarantees about decisions: risk bounds, consistency and proper losses."""

import lazy_loader

# The names are in __init__.pyi. Loading them on use keeps SciPy out of jobs that skip it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
