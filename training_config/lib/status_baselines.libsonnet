// The classifiers that Hou (2020) compares with, on the data and splits of `is_*.jsonnet`.
// BRIDGING_CORPUS chooses the corpus. See docs/information-status.md.
local status = import 'information_status.libsonnet';

function(model, trainer={ type: 'fit' }) status.data {
  model: model,
  data_loader: { batch_size: 1, shuffle: true },
  validation_data_loader: { batch_size: 1, shuffle: false },
  trainer: trainer,
}
