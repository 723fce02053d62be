"""What results depend on, so that stale ones are known."""

import msgspec

from engine.recipe.analysis import Analysis


def fingerprint(analysis: Analysis) -> bytes:
    """Changes with any setting but those of presentation, and when a data file changes on disk."""
    stamps = [stamp and (stamp.size, stamp.modified) for stamp in analysis.data.stamps()]
    return msgspec.json.encode((analysis.presented_as(Analysis()), stamps))
