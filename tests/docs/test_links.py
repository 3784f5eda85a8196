"""Every link in the Markdown files, and every page that the code names, leads somewhere."""

import re
from urllib.parse import unquote

from tests.docs.markdown import ROOT, anchors, links


def project_files():
    """Leaves out what .gitignore does."""
    tops = [top for top in ROOT.iterdir() if not re.fullmatch(r"\..*|build|dist|results|.*\.egg-info", top.name)]
    paths = [*tops, *(path for top in tops for path in top.rglob("*"))]
    return [path for path in paths if path.is_file() and path.suffix != ".pyc"]


def leads_somewhere(page, target):
    name, _, anchor = unquote(target).partition("#")
    path = page.parent / name if name else page
    return path.exists() and (not anchor or path.suffix != ".md" or anchor in anchors(path))


def test_every_relative_link_is_alive():
    found = [(page, target) for page in project_files() if page.suffix == ".md" for target in links(page)]
    relative = [(page, target) for page, target in found if not re.match(r"\w+:", target)]
    dead = [f"{page.relative_to(ROOT)}: {target}" for page, target in relative if not leads_somewhere(page, target)]
    assert relative and not dead, "\n".join(dead)


def test_every_page_that_is_named_by_its_path_exists():
    named = [
        (file, target)
        for file in project_files()
        for target in re.findall(r"(?<![\w/])docs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text(errors="replace"))
    ]
    dead = [
        f"{file.relative_to(ROOT)}: {each}" for file, each in named if not leads_somewhere(ROOT / "README.md", each)
    ]
    assert named and not dead, "\n".join(dead)


def test_a_missing_file_or_heading_is_dead(tmp_path):
    (page := tmp_path / "a.md").write_text("# The `run`'s [end](b.md)\n\n```sh\n# comment\n```\n## Twice\n## Twice\n")
    assert links(page) == ["b.md"] and anchors(page) == {"the-runs-end", "twice", "twice-1"}
    assert leads_somewhere(page, "#twice") and leads_somewhere(page, "a.md#the-runs-end")
    assert not leads_somewhere(page, "b.md") and not leads_somewhere(page, "a.md#comment")
