"""What AllenNLP needs in order to import beside current libraries."""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

_VISION_MODULES = ("torchvision", "torchvision.ops", "torchvision.ops.boxes")


def patch() -> None:
    _restore_hub_names()
    _restore_adamw()
    if find_spec("torchvision") is None:
        _import_without_torchvision()
    # The default walks all of allennlp_models, which needs pkg_resources and downloads NLTK data.
    # Loading this package instead makes its subcommands available in any folder.
    plugins: Any = import_module("allennlp.common.plugins")
    plugins.DEFAULT_PLUGINS = ("bridging_plugin",)


def _restore_hub_names() -> None:
    hub = import_module("huggingface_hub")

    class Removed:
        def __init__(self, *_: Any, **__: Any) -> None:
            raise NotImplementedError("`allennlp push-to-hf` does not work with this hub client")

    for name in ("HfFolder", "Repository"):
        if not hasattr(hub, name):
            setattr(hub, name, Removed)


def _restore_adamw() -> None:
    import torch

    class AdamW(torch.optim.AdamW):
        def __init__(self, *arguments: Any, correct_bias: bool = True, **options: Any) -> None:
            if not correct_bias:
                raise NotImplementedError("PyTorch's AdamW always corrects the bias")
            super().__init__(*arguments, **options)

    # This import replaces the `transformers` module object, so it has to come first.
    import_module("transformers.processing_utils")
    transformers: Any = sys.modules["transformers"]
    transformers.AdamW = AdamW


def _import_without_torchvision() -> None:
    """Import AllenNLP's vision code with empty stand-ins, and take them away again."""
    vision, operations, boxes = (ModuleType(name) for name in _VISION_MODULES)
    vars(vision)["ops"], vars(operations)["boxes"] = operations, boxes
    # transformers must find out that there is no torchvision before the stand-ins exist.
    import_module("transformers.utils").is_torchvision_available()
    sys.modules.update(zip(_VISION_MODULES, (vision, operations, boxes), strict=True))
    try:
        import_module("allennlp.data")
        import_module("allennlp.modules.vision")
    finally:
        for name in _VISION_MODULES:
            del sys.modules[name]
