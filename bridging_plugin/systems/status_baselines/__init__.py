"""The four information status classifiers that Hou (2020) compares with, each after its paper.

| Model type | After | Module |
|---|---|---|
| `collective`, `cascade_collective` | Hou, Markert and Strube (2013, 2018) | `collective.py` |
| `incremental_lstm` | Hou (2016) | `incremental.py` |
| `rules_svm` | Rahman and Ng (2012) | `rules_svm.py` |

`docs/information-status.md` says which details are the papers' and which are chosen here. The
defaults were chosen on GUMBridge dev.
"""
