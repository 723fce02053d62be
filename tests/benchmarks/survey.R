# The peer's side of tests/benchmarks/survey.py: Rscript survey.R WORK DATA.csv THREADS MODELS SPLINES
arguments <- commandArgs(TRUE)
work <- arguments[1]; threads <- as.integer(arguments[3]); size <- arguments[5]
d <- data.table::fread(arguments[2], stringsAsFactors = TRUE, check.names = TRUE, data.table = FALSE)
d$t <- d$Year + (d$Month - 1) / 12; d$y <- as.numeric(d$Smoker == "Yes")
factors <- setdiff(names(Filter(is.factor, d)), "Smoker")

# "time" is the common trend; any other name gets a curve for each level.
fit <- function(varying) {
  curves <- sprintf('s(t, bs = "ps", k = %s, m = c(2, 2)%s)', size, ifelse(varying == "time", "", paste(", by =", make.names(varying))))
  mgcv::bam(reformulate(c(factors, curves), "y"), binomial, d, discrete = length(varying) > 0, nthreads = threads)
}
timed <- function(answer) cat(system.time(answer)[["elapsed"]], format(answer, digits = 12), "\n")

if (work == "design") {
  invisible(loadNamespace("survey"))
  timed({
    design <- survey::svydesign(~cluster, strata = ~stratum, weights = ~weight, data = d, nest = TRUE)
    model <- survey::svyglm(reformulate(c(factors, "t", "Age:t", "Alcohol:t"), "y"), design, family = quasibinomial)
    survey::SE(model)[["SexMale"]]
  })
} else {
  invisible(loadNamespace("mgcv"))
  models <- strsplit(strsplit(arguments[4], ";")[[1]], ",")
  timed(tail(sapply(models, function(varying) deviance(fit(varying))), 1))
}
