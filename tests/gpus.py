"""Two pretended GPUs. Tensors stay on the CPU, and their memory carries the number of a device.

Real values flow, so whole commands run. What CUDA refuses raises `DeviceError`: an operation on
two devices, NumPy's view of a GPU's tensor, and a backward pass through an LSTM in eval mode.
"""

from contextlib import contextmanager, nullcontext

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CPU = -1
_PROPERTIES = {
    "device": lambda place: torch.device("cpu" if place == CPU else f"cuda:{place}"),
    "is_cuda": lambda place: place != CPU,
    "is_cpu": lambda place: place == CPU,
    "get_device": lambda place: place,
}
# These take tensors from any device.
_ACROSS = ("copy_", "set_", "_has_compatible_shallow_copy_type", "_parse_to", "__set__")
_INDEXING = ("__getitem__", "__setitem__")
_NO_SCALARS = ("stack", "cat", "isin", "searchsorted", "index_select", "gather")


class DeviceError(Exception):
    pass


def place_of(tensor):
    with torch._C.DisableTorchFunction():
        return getattr(tensor.untyped_storage(), "place", CPU)


def _number(device):
    device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    return (device.index or 0) if device.type == "cuda" else CPU


def _tensors(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


class _Pretence(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.used = set()
        """The GPUs that have held a tensor."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), function.__name__
        if name == "__get__":
            name = getattr(function.__self__, "__name__", name)
        if name == "device" and not _tensors(args):  # A bare number means a GPU.
            return function(*["cuda"] * ([*map(type, args)] == [int]), *args, **kwargs)
        if name in _PROPERTIES and not args[0].is_meta:
            return _PROPERTIES[name](place_of(args[0]))
        if name in _ACROSS:
            return function(*args, **kwargs)
        if name in ("to", "cpu", "cuda", "type_as"):
            return self._move(name, *args, **kwargs)
        if name in ("numpy", "__array__") and place_of(args[0]) != CPU and not kwargs.get("force"):
            raise DeviceError("NumPy cannot see a tensor on a GPU")
        if kwargs.get("device") is not None:
            place = _number(kwargs["device"])
            if place != CPU:
                kwargs["device"] = "cpu"
            result = function(*args, **kwargs)
            shared = any(result is tensor for tensor in _tensors(args))
            return self._put(result.clone() if shared else result, place)
        if name == "lstm":
            return self._lstm(function, *args)
        place = _common_place(name, args, kwargs)
        return self._put(function(*args, **kwargs), place)

    def _lstm(self, function, inputs, *args):
        is_packed = isinstance(args[0], torch.Tensor)
        if is_packed and place_of(args[0]) != CPU:
            raise DeviceError("a packed sequence's batch sizes belong on the CPU")
        place = _common_place("lstm", (inputs, args[is_packed:]), {})
        result = self._put(function(inputs, *args), place)
        is_training = args[-2 if is_packed else -3]
        if place != CPU and result[0].requires_grad and not is_training:
            result[0].register_hook(_refuse_backward)
        return result

    def _move(self, name, tensor, *args, **kwargs):
        place, dtype = {"cpu": CPU, "cuda": 0}.get(name, place_of(tensor)), tensor.dtype
        for value in (*args, *kwargs.values()):
            if isinstance(value, torch.Tensor):
                place, dtype = place_of(value), value.dtype
            elif isinstance(value, torch.dtype):
                dtype = value
            elif type(value) in (str, int, torch.device):
                place = _number(value)
        if place == place_of(tensor) == CPU:
            return getattr(tensor, name)(*args, **kwargs)
        copy = place != place_of(tensor) or kwargs.get("copy", False)
        return self._put(tensor.to(dtype, copy=copy), place)

    def _put(self, result, place):
        if place != CPU:
            for tensor in _tensors(result):
                self.used.add(place)
                tensor.untyped_storage().place = place
        return result


def _common_place(name, args, kwargs):
    """A GPU's tensor may be indexed from the CPU, and combined with a single number there."""
    tensors = _tensors(args, kwargs)
    places = {place_of(tensor) for tensor in tensors}
    if len(places) < 2:
        return next(iter(places), CPU)
    if name in _INDEXING:
        tensors = _tensors(args[0], args[2:], [t for t in _tensors(args[1]) if place_of(t) != CPU])
    is_changed = name.endswith("_") and not name.endswith("__") or name.startswith("__iadd")
    places = {
        place_of(tensor)
        for tensor in tensors
        if tensor.dim() or place_of(tensor) != CPU or name in _NO_SCALARS
        if tensor.numel() or name != "cat"
    } | ({place_of(tensors[0])} if is_changed else set())
    if len(places) > 1:
        raise DeviceError(
            f"{name} got tensors on the devices {sorted(places)}, where -1 is the CPU"
        )
    return next(iter(places), CPU)


def _refuse_backward(gradient):
    raise DeviceError("cuDNN's backward pass through an LSTM needs training mode")


def _storage_on(storage, device=None, *_, **__):
    """How `torch.load` moves what it reads."""
    moved = storage.clone()
    moved.place = _number("cuda" if device is None else device)
    return moved


@contextmanager
def two_gpus():
    answers = {
        "is_available": True,
        "device_count": 2,
        "current_device": 0,
        "is_bf16_supported": False,
        "is_current_stream_capturing": False,
        "max_memory_allocated": 0,
        "reset_max_memory_allocated": None,
        "device": nullcontext(),
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, answer in answers.items():
            patch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
        patch.setattr(torch.UntypedStorage, "cuda", _storage_on)
        patch.setattr(torch.backends.cudnn, "is_acceptable", lambda tensor: False)
        with _Pretence() as pretence:
            yield pretence
