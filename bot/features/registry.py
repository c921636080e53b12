"""The list of features. Each is a folder here, whose `feature.py` defines `FEATURE`."""

from importlib import import_module

from bot.work.dispatch import Dispatcher

FEATURES = [
    "summary",
    "control",
    "skips",
    "loosen",
    "picks",
    "install",
    "outside",
    "history",
    "dashboard",
]

DISPATCHER = Dispatcher(
    [import_module(f"bot.features.{name}.feature").FEATURE for name in FEATURES]
)
