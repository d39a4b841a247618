"""`templates pull` and `templates push`."""

import difflib
from pathlib import Path

from postfach.cli import arguments, output, target
from postfach.cli.arguments import DryRun, ScopeText
from postfach.domain.errors import Invalid, PostfachError
from postfach.operations.guards import scopes
from postfach.operations.templates import editing, template_folder
from postfach.rendering.problems import TemplateProblem


def pull(scope: ScopeText, folder: Path) -> None:
    """Write the scope's own templates and translations into a folder, such as one that is kept in git."""
    files = template_folder.files(scopes.whole_context(target.connect(), arguments.scope(scope)))
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if content:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(content, encoding="utf-8", newline="")
        else:
            (folder / name).unlink(missing_ok=True)
    written = sorted(filter(files.get, files))
    output.result({"files": written}, f"Files in {folder} from {scope}: {len(written)}.")
    if others := [
        name for name in template_folder.present(folder) if template_folder.is_ours(name) and name not in files
    ]:
        output.remark(f"{scope} does not have these, and a push would add them: {', '.join(others)}")


def push(scope: ScopeText, folder: Path, dry_run: DryRun = False) -> None:
    """Save what has changed in the folder: all of it or nothing. It deletes nothing."""
    actor, where = target.connect(), arguments.scope(scope)
    change = template_folder.read(folder, scopes.whole_context(actor, where))
    if not (change.templates or change.texts):
        raise PostfachError(f"{folder} holds no NAME.html, NAME.subject, NAME.txt or translations/LOCALE.toml.")
    try:
        saved = editing.save(actor, where, change, dry_run=dry_run)
    except TemplateProblem as problem:
        file = (
            problem.template + template_folder.ENDINGS.get(problem.part, ".html")
            if problem.template
            else "translations"
        )
        problem.part = file
        raise PostfachError(f"{problem} Nothing was saved.") from None
    except Invalid as refusal:
        files = [f"translations/{tag}.toml" for tag, texts in change.texts.items() if refusal.field in texts]
        raise PostfachError(f"{', '.join(files) or folder}: {refusal} Nothing was saved.") from None
    old, new = template_folder.files(saved.before), template_folder.files(saved.after)
    changed = sorted(name for name in new if new[name] != old.get(name, ""))
    diff = "".join(line + "\n" for name in changed for line in _diff(name, old.get(name, ""), new[name]))
    told = f"{diff}This would save" if dry_run else "Saved"
    output.result(
        {"changed": changed, "diff": diff}, f"{told}: {', '.join(changed)}" if changed else "Nothing has changed."
    )
    if ignored := [name for name in template_folder.present(folder) if not template_folder.is_ours(name)]:
        output.remark(f"Passed over: {', '.join(ignored)}")


def _diff(name: str, old: str, new: str) -> list[str]:
    return list(difflib.unified_diff(old.splitlines(), new.splitlines(), f"stored/{name}", name, lineterm=""))
