"""`gofer models`."""

import click

from gofer.cli.options import Options, complete_model, json_option
from gofer.cli.output import Display, note, say, say_columns, say_json
from gofer.progress import reporting_to


@click.group()
@click.pass_context
def models(context: click.Context) -> None:
    """List, download and remove models, and set the default."""
    context.with_resource(reporting_to(Display()))


@models.command("list")
@json_option
def list_models(as_json: bool) -> None:
    """The default model, and those on this computer."""
    from gofer.models import choose_spec, local

    spec, why = choose_spec(Options().settings())
    sizes = {model.spec: model.size for model in local.downloaded()}
    if as_json:
        say_json({"default": spec, "why": why, "downloaded": sizes})
        return
    say(f"The default is {spec}, because {why}.\n")
    available = {"pocket": "not downloaded", "local": f"not downloaded ({local.DEFAULT_SIZE})"}
    say_columns((available | {name: f"{size / 1e6:,.0f} MB" for name, size in sizes.items()}).items())
    say("\nOthers: openai:NAME, anthropic:NAME, google:NAME, ollama:NAME, compatible:NAME, local:REPO/FILE, local:PATH")


@models.command()
@click.argument("spec", shell_complete=complete_model)
def pull(spec: str) -> None:
    """Download pocket or a local model now."""
    from gofer.models import local

    say(str(local.pull(spec)))


@models.command()
@click.argument("spec", shell_complete=complete_model)
def remove(spec: str) -> None:
    """Delete a downloaded model."""
    from gofer.models import local

    say(f"Freed {local.remove(spec) / 1e6:,.0f} MB.")


@models.command()
@click.argument("spec", shell_complete=complete_model)
def default(spec: str) -> None:
    """Use SPEC when no model is named."""
    import tomlkit

    from gofer.models.spec import Spec

    file, spec = Options().settings().file, str(Spec.parse(spec))
    document = tomlkit.parse(file.read_text("utf-8-sig") if file.exists() else "")
    document["model"] = spec
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Written beside it first, so that a full disk cannot leave the settings cut short.
    draft = file.resolve().with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(tomlkit.dumps(document), "utf-8")
    draft.replace(file.resolve())
    say(f"The default is now {spec}.")
    if Options().settings().model != spec:
        note("GOFER_MODEL is set, and comes first.")
