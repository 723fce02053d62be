"""The part of a survey's report on trends and on a target. `sections.py` adds it to the rest."""
