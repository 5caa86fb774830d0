"""A hook for MkDocs. Links to the repository's code work on GitHub, but a site has only docs/."""

import re
from pathlib import Path
from typing import Any


def on_page_markdown(markdown: str, page: Any, config: Any, **_: Any) -> str:
    docs, folder = Path(config.docs_dir), Path(page.file.abs_src_path).parent

    def as_text(link: re.Match[str]) -> str:
        text, target = link[1], (folder / link[2]).resolve()
        if target.is_relative_to(docs) or not target.exists():  # MkDocs judges these
            return link[0]
        path = target.relative_to(docs.parent).as_posix()
        return f"`{path}`" if path.endswith(text.strip("`")) else f"{text} (`{path}`)"

    return re.sub(r"\[([^\]]+)\]\((\.\./[^)#]+)[^)]*\)", as_text, markdown)
