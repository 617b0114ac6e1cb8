// Rules and an SVM, after Rahman and Ng (2012).
(import '../lib/status_baselines.libsonnet')({ type: 'rules_svm' })
