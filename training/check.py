"""Checks that pocket could give, and would act on, every reply in the phrasing files."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from random import Random

from training.phrasing import FOLDER, Phrasing, read_file


def faults(phrasings: list[Phrasing], tries: int) -> Iterator[str]:
    for phrasing in phrasings:
        where = f"{phrasing.file}.txt:{phrasing.number}"
        random = Random(phrasing.line)
        try:
            examples = [phrasing.example(random) for _ in range(tries)]
        except FileNotFoundError as error:
            yield f"{where}: there is no slot {Path(error.filename).stem!r}"
            continue
        for example in examples:
            if fault := "a bracket is not closed" if set("[]{}") & set(example.reply) else example.fault():
                yield f"{where}: {fault}: {example.line} => {example.target}"
                break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", default=sorted(FOLDER.glob("*.txt")))
    parser.add_argument("--show", action="store_true", help="print an example of each phrasing")
    parser.add_argument("--tries", type=int, default=6, help="how many examples of each to check")
    options = parser.parse_args()
    phrasings = [phrasing for path in options.files for phrasing in read_file(path)]
    found = list(faults(phrasings, options.tries))
    if options.show and not found:
        for example in (phrasing.example(Random()) for phrasing in phrasings):
            print(*example.earlier, f"{example.line} => {example.target}", sep=" >> ")
    print(*found, f"{len(phrasings)} phrasings, {len(found)} with a fault", sep="\n")
    raise SystemExit(bool(found))


if __name__ == "__main__":
    main()
