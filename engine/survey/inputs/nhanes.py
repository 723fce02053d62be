"""NHANES numbers its releases in SDDSRVYR, and the numbers are not times: 66 comes between 9 and 12."""

from engine.text.names import name_key

# Each release's time, which is the mean of its calendar years as for any span of years, and its label.
RELEASES = {
    **{code: (1997.5 + 2 * code, f"{1997 + 2 * code}-{1998 + 2 * code}") for code in range(1, 11)},
    66: (2018.1, "2017-2020"),  # 3.2 years, to March 2020
    12: (2022.0, "2021-2023"),
}
OVERLAPPING = (10, 66)


def is_release(column: object) -> bool:
    return isinstance(column, str) and name_key(column) == "sddsrvyr"
