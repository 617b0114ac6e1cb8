// The full model on the corpus that BRIDGING_CORPUS names. Baselines and ablations start here.
local name = (import 'environment.libsonnet').get('BRIDGING_CORPUS', 'isnotes');
local configs = {
  isnotes: import '../isnotes.jsonnet',
  bashi: import '../bashi.jsonnet',
  arrau: import '../arrau.jsonnet',
  arrau_open: import '../arrau_open.jsonnet',
  gumbridge: import '../gumbridge_paper.jsonnet',
};

if std.objectHas(configs, name) then configs[name]
else error 'BRIDGING_CORPUS is ' + name + '; use one of ' + std.join(', ', std.objectFields(configs))
