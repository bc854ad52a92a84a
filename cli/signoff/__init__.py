"""Drive any AG-UI agent through its approvals.

This module is the whole public API. `__init__.pyi` lists it, and each name is imported on first
use, so that `signoff --help` and pytest start quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
