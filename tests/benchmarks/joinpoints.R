# Chooses and fits each series' joinpoints with the segmented package. Prints the CPU seconds, then each number of joins.
suppressMessages(library(segmented))
table <- read.csv(commandArgs(trailingOnly = TRUE)[1])
joins <- c()
seconds <- system.time(for (series in split(table, table$series)) {
  weight <- (series$rate / series$se)^2
  line <- lm(log(rate) ~ year, series, weights = weight)
  invisible(capture.output(fit <- suppressWarnings(selgmented(line, ~year, Kmax = 5, type = "bic", msg = FALSE))))
  bends <- inherits(fit, "segmented") && length(fit$nameUV$U) > 0
  if (bends) slope(fit, APC = TRUE) else confint(line)
  joins <- c(joins, if (bends) nrow(fit$psi) else 0)
})[["user.self"]]
cat(seconds, joins, "\n")
