"""Where Hydra looks for YAML: in the user's folder first, and then in ours."""

import copy
import re
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from hydra import initialize
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.version import VersionBase
from omegaconf import DictConfig, ListConfig, OmegaConf

from gdlbench.config.catalogue import PACKAGED
from gdlbench.config.documents import load_yaml
from gdlbench.errors import InputError

#: A plugin cannot be taken back, so it has folders only while we are the ones who ask.
FOLDERS: ContextVar[tuple[Path, ...]] = ContextVar("folders", default=())


class OurSearchPath(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in reversed(FOLDERS.get()):
            search_path.prepend("gdlbench", f"gdlbench://{folder}")


@cache
def parsed(text: str) -> DictConfig | ListConfig:
    return OmegaConf.create(text)


class YamlFolder(ConfigSource):
    """Hydra's own source has no limits, and misses a `# @package` behind a byte-order mark."""

    @staticmethod
    def scheme() -> str:
        return "gdlbench"

    def file(self, config_path: str) -> Path:
        return Path(self.path, config_path.removesuffix(".yaml") + ".yaml")

    def load_config(self, config_path: str) -> ConfigResult:
        def parse(text: str) -> ConfigResult:
            package = re.search(r"^\s*#\s*@package +(\S+)", text, re.MULTILINE)
            header = {"package": package[1] if package else None}
            config = copy.deepcopy(parsed(text))  # Hydra changes it
            if "hydra" in config:
                raise InputError(
                    f"{self.file(config_path)} has a hydra section. For hydra.run.dir or "
                    "hydra.sweep.dir write `out: FOLDER`, and give a launcher on the command line."
                )
            return ConfigResult(self.provider, self.full_path(), config, header)

        return load_yaml(self.file(config_path), parse)

    def is_config(self, config_path: str) -> bool:
        return self.file(config_path).is_file()

    def is_group(self, config_path: str) -> bool:
        return Path(self.path, config_path).is_dir()

    def available(self) -> bool:
        return True

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return sorted(path.stem for path in Path(self.path, config_path).glob("*.yaml"))


@cache
def config_loader(folder: Path | None) -> ConfigLoader:
    """A loader of our own. The caller may be a Hydra app, so Hydra's globals are put back."""
    for plugin in (OurSearchPath, YamlFolder):
        Plugins.instance().register(plugin)
    app, version = copy.copy(GlobalHydra.instance()), copy.copy(VersionBase.instance())
    token = FOLDERS.set((folder, PACKAGED) if folder else (PACKAGED,))
    try:
        GlobalHydra.instance().clear()
        initialize(None, job_name=JobRuntime().get("name"), version_base=None)
        return GlobalHydra.instance().config_loader()
    finally:
        FOLDERS.reset(token)
        GlobalHydra.instance().hydra = app.hydra
        VersionBase.set_instance(version)
