"""Security games on graphs: a defender commits to a randomised patrol and an attacker responds.

Names are imported on first use, so that the command line starts quickly.
"""

import lazy_loader

from stackelberg.version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
