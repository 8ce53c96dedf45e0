"""General models on this computer: GGUF files that are downloaded, listed, removed and run in llama.cpp."""

from dataclasses import dataclass
from pathlib import Path

from gofer import downloads
from gofer.errors import DownloadError, NotFoundError, UsageError
from gofer.events import Notice
from gofer.models.spec import Spec
from gofer.progress import report

DEFAULT = "unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf"
DEFAULT_SIZE = "2.74 GB"


@dataclass(frozen=True)
class Downloaded:
    spec: str
    files: list[Path]

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(file.stat().st_size for file in self.files)


def downloaded() -> list[Downloaded]:
    """The models in the cache, pocket among them."""
    from gofer.models.pocket import weights

    folder = downloads.models_folder()
    pocket = [*folder.glob("pocket/[!.]*"), *folder.glob(f"{weights.BASE}/{weights.REVISION}/[!.]*")]
    found = [Downloaded("pocket", pocket)] if pocket else []
    for path in sorted(folder.glob("*/*/main/**/*.gguf")):
        owner, repo, _, *file = path.relative_to(folder).parts
        if not any(part.startswith(".") for part in file):  # A hidden folder holds an unfinished download.
            name = "/".join((owner, repo, *file))
            found.append(Downloaded("local" if name == DEFAULT else f"local:{name}", [path]))
    return found


def pull(spec: str) -> Path:
    """Blocks until the model's file is on this computer, and reports the download if there is one."""
    parsed = _own(spec)
    if parsed.provider == "pocket":
        from gofer.models.pocket import weights

        return weights.merged_model()
    path = Path(parsed.name).expanduser()
    if path.is_file():
        return path.absolute()
    repo, file = _on_hugging_face(parsed.name or DEFAULT)
    if not parsed.name and not downloads.location(repo, file).exists():
        report(Notice(f"Downloading {file} ({DEFAULT_SIZE}) to {downloads.models_folder()}."))
    return downloads.fetch(repo, file)


def remove(spec: str) -> int:
    """Deletes a model from the cache and returns the bytes freed. A `local:PATH` is the user's own, and is kept."""
    wanted = str(_own(spec)).replace(f"local:{DEFAULT}", "local")
    model = next((each for each in downloaded() if each.spec == wanted), None)
    if model is None:
        raise NotFoundError(f"{spec} is not among the downloaded models. See them with: gofer models")
    size = model.size
    try:
        for file in model.files:
            file.unlink()
    except OSError as error:
        raise DownloadError(f"Cannot delete {error.filename}: {error.strerror}.") from None
    return size


def _own(spec: str) -> Spec:
    parsed = Spec.parse(spec)
    if parsed.provider not in ("pocket", "local"):
        raise UsageError(f"gofer keeps no files for {parsed}, only for pocket, local and local:OWNER/REPO/FILE.gguf.")
    return parsed


def _on_hugging_face(name: str) -> tuple[str, str]:
    match name.split("/"):
        case [owner, repo, *file] if owner[:1].isalnum() and file and name.lower().endswith(".gguf"):
            return f"{owner}/{repo}", "/".join(file)
    raise UsageError(f"There is no file {name}. Use local:PATH, or local:OWNER/REPO/FILE.gguf for Hugging Face.")
