// Where the corpora are. `docs/training.md` lists the variables.
{
  // The value of an environment variable, or `default` if it is not set.
  get(name, default=null):: if std.extVar(name) == '' then default else std.extVar(name),

  arrauOpen: self.get('ARRAU_OPEN_DIR', 'data/arrau'),
  gumbridge: self.get('GUMBRIDGE_DIR', 'data/gumbridge'),
  litbank: self.get('LITBANK_DIR', 'data/litbank'),
}
