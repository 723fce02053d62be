"""The survey model with straight lines, from textbook formulas on the whole model matrix."""

import numpy as np
import pandas as pd
from scipy import special, stats


def taylor(frame, scores):
    """The covariance of the total of each row's scores, with clusters drawn with replacement within strata."""
    totals = pd.DataFrame(scores).groupby([frame.stratum.to_numpy(), frame.psu.to_numpy()]).sum()
    return sum(len(own) * np.cov(own.T) for _, own in totals.groupby(level=0))


class Logistic:
    """`rows` gives the model matrix of any people."""

    def __init__(self, frame, rows, design, confidence=0.9):
        self.frame, self.rows, self.design, self.confidence = frame, rows, design, confidence
        self.weight = frame.weight.to_numpy() if design else np.ones(len(frame))
        self.df = len(frame.groupby(["stratum", "psu"])) - frame.stratum.nunique() if design else 1e9
        x, y = rows(frame), (frame.smoker == "Yes").to_numpy()
        self.beta = np.zeros(x.shape[1])
        for _ in range(10):
            self.chance = special.expit(x @ self.beta)
            self.beta += np.linalg.solve(self.information(x), x.T @ (self.weight * (y - self.chance)))
        self.residuals = self.weight * (y - self.chance)
        bread = np.linalg.inv(self.information(x))
        self.covariance = bread @ self.meat(x) @ bread
        self.deviance = -2 * self.weight @ np.log(np.where(y, self.chance, 1 - self.chance))

    def information(self, x):
        return x.T * (self.weight * self.chance * (1 - self.chance)) @ x

    def meat(self, x):
        return taylor(self.frame, x * self.residuals[:, None]) if self.design else self.information(x)

    def log_odds(self, beta, **setting):
        return self.weight @ self.rows(self.frame.assign(**setting)) @ beta / self.weight.sum()

    def margin(self, beta, **setting):
        return self.weight @ special.expit(self.rows(self.frame.assign(**setting)) @ beta) / self.weight.sum()

    def gradient(self, function):
        steps = 1e-6 * np.eye(len(self.beta))
        return np.array([function(self.beta + step) - function(self.beta - step) for step in steps]) / 2e-6

    def se(self, function):
        gradient = self.gradient(function)
        return np.sqrt(gradient @ self.covariance @ gradient)

    def interval(self, function, df=None):
        """The estimate and its limits, by finite differences."""
        critical = stats.t.ppf(0.5 + self.confidence / 2, df or self.df)
        return function(self.beta) + np.array([0, -1, 1]) * critical * self.se(function)

    def p_value(self, function):
        return 2 * stats.t.sf(abs(function(self.beta)) / self.se(function), self.df)

    def band(self, functions):
        """Each function's half-width in the band that holds them all, by simulation."""
        gradients, random = np.array([self.gradient(each) for each in functions]), np.random.default_rng(0)
        errors = np.sqrt((gradients @ self.covariance * gradients).sum(axis=1))
        draws = random.multivariate_normal(0 * self.beta, self.covariance, 50_000) @ gradients.T
        largest = np.abs(draws / errors).max(axis=1) / np.sqrt(random.chisquare(self.df, 50_000) / self.df)
        return np.quantile(largest, self.confidence) * errors


def cells(table, key, prefix=None, **where):
    (row,) = table.where(**where).rows()
    prefix = f"{key}_" if prefix is None else prefix
    return np.array([row[key], row[f"{prefix}lower"], row[f"{prefix}upper"]])
