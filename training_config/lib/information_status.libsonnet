// Hou (2020), "Fine-grained Information Status Classification Using Discourse Context-Aware BERT".
// BRIDGING_IS_SIZE chooses the encoder: base, large or small. See docs/information-status.md.
local corpora = import 'corpora.libsonnet';
local environment = import 'environment.libsonnet';

local choose(variable, options, default) =
  local name = environment.get(variable, default);
  if name in options then options[name]
  else error '%s is %s; use one of %s' % [variable, name, std.join(', ', std.objectFields(options))];

// Section 3.3. The paper gives no casing, schedule or weight decay; those are the usual ones for BERT.
local paper(encoder) = {
  model: { type: 'pseudo_sentence_is', encoder: encoder, input: { max_length: 128 } },
  data_loader: { type: 'mentions', batch_size: 32 },
  validation_data_loader: { batch_size: 1, shuffle: false },
  trainer: {
    num_epochs: 3,
    optimizer: {
      type: 'fused_adamw',
      lr: 3e-5,
      weight_decay: 0.01,
      parameter_groups: [[['bias$', 'LayerNorm'], { weight_decay: 0 }]],
    },
    // Up for a tenth of the steps and down for the rest. The ratio makes both ends 0, in effect.
    learning_rate_scheduler: { type: 'slanted_triangular', cut_frac: 0.1, ratio: 1000 },
    grad_norm: 1.0,
    validation_metric: '+is_accuracy',
    checkpointer: { keep_most_recent_by_count: 1 },
    run_confidence_checks: false,
  },
};

local sizes = {
  base: paper('google-bert/bert-base-cased'),
  large: paper('google-bert/bert-large-cased'),
  // For a CPU: one pass over shorter inputs. So short a run needs higher rates, and no dropout.
  small: paper('sentence-transformers/all-MiniLM-L6-v2') {
    isSmall:: true,
    model+: { input+: { max_length: 32 }, dropout: 0 },
    trainer+: {
      num_epochs: 1,
      optimizer+: {
        lr: 1.5e-4,
        parameter_groups: [
          [['encoder.*(bias$|LayerNorm)'], { weight_decay: 0 }],
          [['network.(overlap_embeddings|output)'], { lr: 2e-3 }],
        ],
      },
    },
  },
};

local on(corpus, size) =
  corpus { isSmall:: false } + choose('BRIDGING_IS_SIZE', sizes, if corpus.usesFixtures then 'small' else size);

{
  isnotes:: on(corpora.isnotes(dev=false), 'large'),
  switchboard:: on(corpora.switchboard, 'large'),
  gumbridge:: on(corpora.gumbridge, 'small'),

  // The data and splits alone, of the corpus that BRIDGING_CORPUS names.
  data:: choose('BRIDGING_CORPUS', {
    isnotes: corpora.isnotes(dev=false),
    switchboard: corpora.switchboard,
    gumbridge: corpora.gumbridge,
  }, 'isnotes'),

  // The config of the corpus that BRIDGING_CORPUS names, with other parts in its pseudo sentences.
  ablation(input)::
    choose('BRIDGING_CORPUS', {
      isnotes: $.isnotes,
      switchboard: $.switchboard,
      gumbridge: $.gumbridge { data_loader+: if self.isSmall then { sample: 8000 } else {} },
    }, 'isnotes') { model+: { input+: input } },
}
