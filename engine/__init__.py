"""Everything from files to results. Never imports Qt.

Packages keep their `__init__` empty, so that the window can start without loading pandas or scipy.
"""

__version__ = "2.0.0"
