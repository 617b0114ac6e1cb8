// Added to a config from `cascade.libsonnet`, this keeps its first stage alone.
{
  dataset_reader: self.reader,
  validation_dataset_reader:: null,
  model+: { base:: null, encoder+: { trainable:: null } },
  data_loader: self.frozen.data_loader,
  trainer: self.frozen.trainer,
}
