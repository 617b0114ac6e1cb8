// Cascading collective classification, after Hou, Markert and Strube (2013).
(import '../lib/status_baselines.libsonnet')({ type: 'cascade_collective' })
