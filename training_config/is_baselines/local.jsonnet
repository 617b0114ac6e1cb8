// The collective classifier without its links: each mention is labelled alone.
(import '../lib/status_baselines.libsonnet')({ type: 'collective', joint: false })
