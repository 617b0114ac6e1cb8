"""Adds two things to the build: the hook that lets AllenNLP import, and the training configs."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

HOOK = "import bridging_plugin.patches; bridging_plugin.patches.install()\n"


class Build(build_py):
    def run(self) -> None:
        super().run()
        install = self.get_finalized_command("install")
        folder = Path(install.install_lib if self.editable_mode else self.build_lib)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "bridging_plugin.pth").write_text(HOOK, encoding="utf-8")
        if not self.editable_mode:
            bundle(folder / "bridging_plugin" / "bundled")


def bundle(folder: Path) -> None:
    """Keep the checkout's layout, because the configs find the fixtures by a relative path."""
    shutil.rmtree(folder, ignore_errors=True)
    for name in ("training_config", "fixtures"):
        shutil.copytree(name, folder / name)
    (folder / "scripts").mkdir()
    shutil.copy("scripts/fetch_data.py", folder / "scripts")


setup(cmdclass={"build_py": Build})
