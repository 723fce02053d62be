# mgcv's and survey's answers for the simulated surveys of tests/survey/simulated.py.
# Run from the project's root, with its Python on the PATH: Rscript tests/reference/survey.R
suppressMessages({library(mgcv); library(survey); library(jsonlite)})
options(survey.lonely.psu = "adjust")

simulated <- function(call) {
  text <- system2("python", c("-c", shQuote(sprintf(
    "from tests.survey.simulated import *; print(%s.to_csv(index=False))", call))), stdout = TRUE)
  transform(read.csv(text = text, na.strings = "", stringsAsFactors = TRUE), y = as.numeric(smoker == "Yes"), t = year - 2010)
}
years <- 2005:2016
person <- function(d, ...) {
  one <- data.frame(year = years, t = years - 2010, age = "65+", sex = "F", bmi = 26)
  one[names(list(...))] <- list(...)
  transform(one, age = factor(age, levels(d$age)), sex = factor(sex, levels(d$sex)))
}
contrast <- function(model, x) list(estimate = drop(x %*% coef(model)), se = sqrt(rowSums(x %*% vcov(model) * x)))
contrasts <- function(model, rows, d) lapply(
  list(young = person(d, age = "18-44"), men = person(d, sex = "M"), bmi = person(d, bmi = 27)),
  function(new) contrast(model, rows(new) - rows(person(d))))

d <- simulated("survey()")
smooth <- gam(y ~ age + sex + bmi + s(year, bs = "ps", k = 10, m = c(2, 2)) + s(year, bs = "ps", k = 10, m = c(2, 2), by = age),
  binomial, d, method = "REML")

g <- simulated("with_gaps(survey())")
design <- svydesign(~psu, strata = ~stratum, weights = ~weight, data = g, nest = TRUE)
heavy <- subset(design, bmi > 24)
terms <- ~ age * sex + age * t + bmi * t
lines <- suppressWarnings(svyglm(update(terms, y ~ .), heavy, family = quasibinomial, control = list(epsilon = 1e-12)))
# A factor in an interaction is compared over its partner's weighted shares.
used <- subset(heavy, !is.na(sex))
averaged <- function(partner, ...) {
  shares <- coef(svymean(reformulate(partner), used))
  Reduce(`+`, Map(function(level, share) {
    rows <- function(...) model.matrix(terms, do.call(person, c(list(g, ...), setNames(list(level), partner))))
    share * (rows(...) - rows())
  }, levels(g[[partner]]), shares))
}
direct <- svyby(~y, ~year + age, heavy, svymean)
totals <- svyby(~y, ~year, heavy, svytotal)
standard <- svyby(~y, ~year, svystandardize(heavy, ~age, ~year, c(5, 3, 2)), svymean)
limits <- sapply(years, function(each) {
  wave <- subset(heavy, year == each & weight > 0)
  share <- svyciprop(~y, wave, method = "beta")
  c(confint(share), share * (1 - share) / vcov(share) / nrow(wave))
})
unclustered <- svyglm(y ~ age * t + sex + bmi, svydesign(~1, strata = ~stratum, weights = ~weight, data = d), family = quasibinomial)

write_json(list(
  versions = c(mgcv = packageDescription("mgcv")$Version, survey = packageDescription("survey")$Version),
  smooth = c(list(deviance = deviance(smooth), edf = sum(smooth$edf)),
    contrasts(smooth, function(new) predict(smooth, new, type = "lpmatrix"), d)),
  lines = list(young = contrast(lines, averaged("sex", age = "18-44")), men = contrast(lines, averaged("age", sex = "M")),
    bmi = contrasts(lines, function(new) model.matrix(terms, new), g)$bmi),
  unclustered = contrasts(unclustered, function(new) model.matrix(~ age * t + sex + bmi, new), d),
  direct = list(estimate = direct$y, se = direct$se),
  totals = list(estimate = totals$y, se = totals$se),
  standardised = list(estimate = standard$y, se = standard$se),
  korn_graubard = list(lower = limits[1, ], upper = limits[2, ], effective_share = limits[3, ])
), "tests/reference/survey.json", digits = I(8), auto_unbox = TRUE, pretty = TRUE)
