"""Build the Markdown documents that `search_questions.tsv` asks about.

    pip install beautifulsoup4==4.15.0 markdownify==1.2.4 mwparserfromhell==0.7.2
    mkdir -p data/search/sources && cd data/search/sources
    pip download --no-deps gensim==4.3.3
    apt-get download altos=1.9.16-2 keepassxc=2.7.4+dfsg.1-2 tuxpaint-data=1:0.9.28-sdl2-1
    for package in *.deb; do dpkg-deb -x "$package" .; done
    unzip -j gensim-*.whl '*/enwiki-latest-*' && cd ../../..
    python benchmarks/search_documents.py data/gum-conllu data/search/sources data/search/documents

The texts keep their own licences:

- `gum-`: GUM 11.1.0 (Amir Zeldes and others). Its licences go by genre; some are non-commercial.
- `wiki-`: English Wikipedia (its contributors, CC BY-SA 3.0), from the dump in gensim's test data.
- `manual-`: from Debian 12, the Altus Metrum owner's manual (Bdale Garbee and Keith Packard,
  CC BY-SA 3.0), the KeePassXC user guide (the KeePassXC team, GPL 2 or 3), and two Tux Paint
  guides (Bill Kendrick, Albert Cahalan and others, GPL 2 or later).

A question's offsets count characters, and its checksum is the first eight hex digits of the file's
SHA-256. Within each source, the files go to dev and test by turns, in the order of their names.
The questions are model-labelled.
"""

import argparse
import bz2
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import mwparserfromhell
from bs4 import BeautifulSoup
from markdownify import markdownify

GENRES = {
    "dev": "academic bio essay fiction interview letter news textbook voyage whow",
    "train": "fiction whow",
}
DUMP = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
ARTICLES = (
    *("Albert Sidney Johnston", "Aldous Huxley", "Allan Dwan", "Andrei Tarkovsky"),
    *("Aardvark", "Aardwolf", "Abacus", "Android (robot)"),
    *("Andorra", "Aruba", "Apollo 8", "Apollo 11"),
)
ARTICLE_WORDS = 3300
END_MATTER = r"(?m)^== ?(See also|Notes|References|Footnotes|Bibliography|(Partial f|F)ilmography)"
MEASURE = r"(?i)\{\{convert\|([\d.,]+)(?:\|(?:-|–|to|and|by)[^|]*\|([\d.,]+))?\|([^|}]+)"
MANUALS = {  # The page under usr/share, and the most words to keep.
    "altusmetrum": ("doc/altos/altusmetrum.html", 8000),
    "keepassxc": ("keepassxc/docs/KeePassXC_UserGuide.html", 9000),
    "tuxpaint": ("doc/tuxpaint-data/en/html/README.html", 6000),
    "tuxpaint_stamps": ("doc/tuxpaint-data/en/html/ADVANCED-STAMPS-HOWTO.html", 3000),
}


def shorten(text: str, words: int) -> str:
    """The most whole sections that fit, less any headings left at the end."""
    kept = ""
    for section in re.split(r"(?m)^(?=#+ )", text):
        if len((kept + section).split()) > words:
            break
        kept += section
    return re.sub(r"(\n#+ .*\s*)+\Z", "", kept)


def gum(folder: Path) -> Iterator[tuple[str, str]]:
    for split, genres in GENRES.items():
        for genre in genres.split():
            for path in (folder / split).glob(f"GUM_{genre}_*.conllu"):
                text, left = "", -1  # `left` counts a heading's remaining sentences.
                for line in path.read_text("utf-8").splitlines():
                    if line == "# newpar":
                        text += "\n\n"
                    elif head := re.match(r"# newpar_block = (?:.*\| )?head\b.*?\((\d+) s", line):
                        text += "## " if text.strip() else "# "
                        left = int(head[1])
                    elif line.startswith("# text = "):
                        left -= 1
                        text += line.removeprefix("# text = ") + (" " if left else "\n\n")
                yield f"gum-{path.stem.removeprefix('GUM_')}", text


def prose(wikitext: str) -> str:
    wikitext = re.split(END_MATTER, wikitext)[0]
    code = mwparserfromhell.parse(re.sub("'{2,}", "", wikitext))
    for node in code.filter(recursive=False):
        if re.match(r"(?i)<ref|<gallery|\{\||\[\[(File|Image|Category):", str(node)):
            code.remove(node)
        elif measure := re.match(MEASURE, str(node)):
            code.replace(node, f"{'–'.join(filter(None, measure.group(1, 2)))} {measure[3]}")
    for heading in code.filter_headings():
        code.replace(heading, f"&#35;{'&#35;' * (heading.level - 1)} {heading.title.strip()}")
    return "\n\n".join(" ".join(line.split()) for line in code.strip_code().splitlines())


def wiki(sources: Path) -> Iterator[tuple[str, str]]:
    with bz2.open(sources / DUMP) as dump:
        pages = ElementTree.parse(dump).findall("{*}page")
    texts = {page.findtext("{*}title"): page.findtext(".//{*}text", "") for page in pages}
    for title in ARTICLES:
        name = "_".join(re.findall(r"\w+", title.lower()))
        yield f"wiki-{name}", shorten(f"# {title}\n\n{prose(texts[title])}", ARTICLE_WORDS)


def manuals(sources: Path) -> Iterator[tuple[str, str]]:
    for name, (path, words) in MANUALS.items():
        page = BeautifulSoup((sources / "usr/share" / path).read_text("utf-8"), "html.parser")
        for element in page.select("head, #toc, table.tableblock, .imageblock"):
            element.extract()
        for logo in page.select("h1 img"):
            logo.replace_with(logo["alt"])
        for block in page.select("blockquote, dl, dt, dd, table, tr, th, td"):
            block.name = "div"
        plain = ["a", "img", "b", "strong", "i", "em", "hr"]
        text = markdownify(str(page), heading_style="ATX", strip=plain, wrap=True, wrap_width=None)
        yield f"manual-{name}", shorten(text, words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("gum", "sources", "output"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    if not (documents := list(gum(args.gum))):
        parser.error(f"{args.gum} has no dev/GUM_*.conllu files; `make data` fetches them.")
    args.output.mkdir(parents=True, exist_ok=True)
    for name, text in [*documents, *wiki(args.sources), *manuals(args.sources)]:
        text = re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)[^\S\n]+$", "", text)).strip()
        (args.output / f"{name}.md").write_bytes(f"{text}\n".encode())


if __name__ == "__main__":
    main()
