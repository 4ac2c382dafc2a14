# The same jobs in R: Rscript peers.R lm|fixest|cluster|absorb|leaps FILE [MODEL...]. Prints adjusted R².
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
models <- strsplit(arguments[-c(1, 2)], ",", fixed = TRUE)
threads <- parallel::detectCores()
wanted <- if (length(models)) union(c("y", if (peer == "cluster") "firm"), unlist(models))
table <- data.table::fread(arguments[2], select = wanted, nThread = threads,
                           stringsAsFactors = peer != "absorb", showProgress = FALSE)
table <- na.omit(table)

partial_f <- function(estimates, covariance, features) {
  owner <- ifelse(names(estimates) %in% features, names(estimates), substr(names(estimates), 1, 1))
  vapply(features, function(feature) {
    at <- owner == feature
    drop(estimates[at] %*% solve(covariance[at, at], estimates[at])) / sum(at)
  }, numeric(1))
}

adjusted <- function(features) {
  formula <- reformulate(features, "y")
  if (peer == "lm") {
    fit <- summary(lm(formula, table))
    partial_f(fit$coefficients[, 1], vcov(fit), features)
    return(fit$adj.r.squared)
  }
  fit <- fixest::feols(formula, table, nthreads = threads, vcov = if (peer == "cluster") ~firm else "iid")
  partial_f(coef(fit), vcov(fit), features)
  fixest::r2(fit, "ar2")
}

# The second list is absorbed, and each of its labels is tested by a fit without it.
absorbed <- function(numbers, labels) {
  fit <- function(kept, ...) {
    fixest::feols(reformulate(numbers, "y"), table, fixef = if (length(kept)) kept,
                  nthreads = threads, fixef.rm = "none", ...)
  }
  for (label in labels) fit(setdiff(labels, label), vcov = "iid")
  fixest::r2(fit(labels, cluster = labels[1]), "ar2")
}

figures <- if (peer == "absorb") {
  absorbed(models[[1]], models[[2]])
} else if (peer == "leaps") {
  summary(leaps::regsubsets(y ~ ., table, nvmax = ncol(table), really.big = TRUE))$adjr2
} else {
  vapply(models, adjusted, numeric(1))
}
cat(sprintf("%.15g", figures), "\n")
